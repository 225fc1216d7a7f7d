import time
from typing import Any

from django.db import connections
from django.db.transaction import TransactionManagementError
from django.http import HttpRequest

from soundsearch.models import database
from soundsearch.query_files import storage
from soundsearch.retrieval import matching
from soundsearch.retrieval.counting import tally
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import NotAnalysed
from soundsearch.retrieval.likeness import VECTOR_IDS, like_most_of, likeness, nearest
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.query import Mode, read
from soundsearch.retrieval.ranking import best, peek
from soundsearch.retrieval.results import Hit, load_results

_SEEDS = 20
_SOUNDS_LIKE = 10
# Beyond this, a neighbour is merely the least unrelated sound that a small library has.
_MAX_LIKE_DISTANCE = 0.7


def search(query: str = "", *, request: HttpRequest | None = None, **filters: Any) -> Page:
    """One page of the sounds that the viewer of `request`, or else anyone, may see.

    The filters are the fields of `Criteria`. One that is out of bounds raises `SearchError`.
    """
    criteria = Criteria(query, **filters)
    reading = read(
        query, event=criteria.event, literal=criteria.literal, baseline=criteria.ranking == "text"
    )
    like, pools = likeness(criteria, request), matching.pools(reading, criteria, request)
    also: list[Hit] = []
    if like:
        pools = list(map(like.candidates, pools))
        counts = tally(pools, [VECTOR_IDS] * len(pools), rough=True)
        hits = nearest(like.vector, pools, criteria.depth, counts)
    else:
        everything, pools = pools, [matching.likeliest(pool, criteria) for pool in pools]
        counts = tally(pools, [peek(pool, reading, criteria) for pool in pools])
        hits = best(pools, reading, criteria, criteria.depth, counts)
        if criteria.sounds_like and reading.mode is Mode.TEXT and reading.required:
            # Seeds are whole sounds, since a recording's words say little about any one moment.
            seeds = best(pools[:1], reading, criteria, _SEEDS, counts)
            also = like_most_of(seeds, [pool.without_words() for pool in everything], _SOUNDS_LIKE)
    # The chosen class's chip must not show a sample's count beside the whole one.
    is_plain_class = reading.mode is Mode.CLASS and not criteria.kind
    chosen = {reading.heard: counts.total} if reading.heard and is_plain_class else {}
    return Page(
        load_results(hits[criteria.offset : criteria.end]),
        counts.total,
        counts.longer,
        counts.classes | chosen,
        criteria,
        reading,
        has_next=len(hits) > criteria.end,
        by_example=bool(like),
        example=like.example if like else None,
        sounds_like=load_results([hit for hit in also if (hit.distance or 0) < _MAX_LIKE_DISTANCE]),
    )


def similar(
    example: Any, *, request: HttpRequest | None = None, wait: float = 30, **filters: Any
) -> Page:
    """Search by a sound, its id, or an open binary file, with any filters of `search`.

    A file goes to a worker. After `wait` seconds without an answer, this raises `NotAnalysed`.
    """
    if not hasattr(example, "read"):
        return search(request=request, similar_to=example, **filters)
    if connections[database()].in_atomic_block:
        raise TransactionManagementError("A worker cannot see a file sent inside a transaction.")
    upload, deadline = storage.submit(example, request), time.monotonic() + wait
    while True:
        try:
            return search(request=request, example=upload.pk, **filters)
        except NotAnalysed as error:
            if not error.pending or time.monotonic() > deadline:
                raise
        time.sleep(0.1)
