import time
from typing import Any

from django.db import connections
from django.db.models import QuerySet
from django.db.transaction import TransactionManagementError
from django.http import HttpRequest

from soundsearch import examples
from soundsearch.models import Entry, database
from soundsearch.retrieval import matching
from soundsearch.retrieval.counting import capped_count, class_counts
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import NotAnalysed
from soundsearch.retrieval.likeness import like_most_of, likeness, nearest
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.query import Mode, Reading, read
from soundsearch.retrieval.ranking import ranked
from soundsearch.retrieval.results import Hit, load_results
from soundsearch.retrieval.visibility import visible_entries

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
    visible, like = visible_entries(request), likeness(criteria, request)
    entries = matching.with_words(visible, reading, criteria)
    if like:
        left_out = [hit.entry_id for hit in like.left_out]
        entries = entries.filter(vector__isnull=False).exclude(pk__in=left_out)
    is_wanted, is_short = (
        matching.of_class(reading, criteria, entries.db),
        matching.short_enough(criteria),
    )
    matches = entries.filter(is_wanted, is_short)
    also: list[Hit] = []
    if like:
        hits = nearest(like.vector, matches, criteria.end)[criteria.offset :]
    else:
        hits = _best(matches, reading, criteria, slice(criteria.offset, criteria.end))
        if criteria.sounds_like and reading.mode is Mode.TEXT and reading.required:
            others = matching.without_words(visible, reading, criteria).filter(is_wanted, is_short)
            also = like_most_of(
                _best(matches, reading, criteria, slice(_SEEDS)), others, _SOUNDS_LIKE
            )
    return Page(
        load_results(hits),
        total=capped_count(matches),
        longer=capped_count(entries.filter(is_wanted, ~is_short)),
        classes=class_counts(entries.filter(is_short)),
        criteria=criteria,
        reading=reading,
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
    upload, deadline = examples.submit(example, request), time.monotonic() + wait
    while True:
        try:
            return search(request=request, example=upload.pk, **filters)
        except NotAnalysed as error:
            if not error.pending or time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def _best(matches: QuerySet[Entry], reading: Reading, criteria: Criteria, span: slice) -> list[Hit]:
    return list(map(Hit, ranked(matches, reading, criteria).values_list("pk", flat=True)[span]))
