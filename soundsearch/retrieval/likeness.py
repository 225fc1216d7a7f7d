"""Turn an example and the searcher's feedback into a vector, and find what lies near it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import F, Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.models.similarity import DIMENSIONS, consensus, load_space, refined
from soundsearch.backends.vectors import vector_index
from soundsearch.backends.vectors.base import current_vectors
from soundsearch.models import QueryFile, State, unpacked
from soundsearch.query_files import storage
from soundsearch.retrieval.counting import Tally
from soundsearch.retrieval.criteria import MAX_RESULTS, Criteria
from soundsearch.retrieval.errors import NoSuchExample, NotAnalysed
from soundsearch.retrieval.matching import Pool, without_floods
from soundsearch.retrieval.references import locate
from soundsearch.retrieval.results import Hit, Result, load_results
from soundsearch.retrieval.survey import Peek

VECTOR_IDS = Peek([F("vector")], 2 * MAX_RESULTS)
"""More than a scan can hold, and so all of them."""


@dataclass(frozen=True)
class Likeness:
    vector: np.ndarray
    example: Result | None
    left_out: list[Hit]
    """The example itself, and what the searcher wants less of."""

    def candidates(self, pool: Pool) -> Pool:
        sounds, moments = _ids(self.left_out)
        left_out = Q(**{pool.path("pk__in"): sounds})
        if pool.holds_moments:
            left_out |= Q(pk__in=moments)
        return _with_vectors(pool).narrowed(~left_out)


def likeness(criteria: Criteria, request: HttpRequest | None) -> Likeness | None:
    """None unless the search is by example."""
    if not (criteria.example or criteria.more) and criteria.similar_to is None:
        return None
    more, less = (locate(references, request) for references in (criteria.more, criteria.less))
    example: Result | None
    if criteria.example:
        upload = _finished_upload(criteria.example, request)
        own, start, example = [], unpacked(upload.vector)[None], _as_result(upload)
    elif criteria.similar_to is not None:
        own = locate([criteria.similar_to], request)
        start, example = vectors_of(own), next(iter(load_results(own)), None)
        if example is None:
            raise NoSuchExample("similar_to", _("There is no such sound."))
        if not len(start):
            raise _not_analysed(example)
    elif more and len(vectors_of(more)):
        own, start, example = [], vectors_of([]), None
    else:
        return None
    return Likeness(refined(start, vectors_of(more), vectors_of(less)), example, own + less)


def nearest(
    vector: np.ndarray, pools: Sequence[Pool], count: int, counted: Tally | None = None
) -> list[Hit]:
    """If counting with `VECTOR_IDS` has listed every match, only those are compared."""
    ranking, lists = vector_index().ranking(vector), counted.leaders if counted else [None]
    listed = None if None in lists else [pk for rows in lists for (pk,) in rows or ()]

    def hits(asked: int) -> list[Hit]:
        if listed is None:
            found = ranking.within([pool.matches for pool in pools], asked)
        else:
            found = ranking.among(listed, asked)
        rows = current_vectors().filter(pk__in=[neighbour.vector_id for neighbour in found])
        owners = {
            pk: (entry or recording, moment)
            for pk, entry, recording, moment in rows.values_list(
                "pk", "entry", "moment__entry", "moment"
            )
        }
        return [Hit(*owners[pk], max(distance, 0)) for distance, pk in found if pk in owners]

    return without_floods(hits, count)


def like_most_of(seeds: Sequence[Hit], pools: Sequence[Pool], count: int) -> list[Hit]:
    vectors = vectors_of(seeds)
    pools = list(map(_with_vectors, pools))
    return nearest(consensus(vectors), pools, count) if len(vectors) else []


def _with_vectors(pool: Pool) -> Pool:
    return pool.narrowed(Q(vector__space=load_space().id))


def vectors_of(hits: Sequence[Hit]) -> np.ndarray:
    sounds, moments = _ids(hits)
    rows = current_vectors().filter(Q(entry__in=sounds) | Q(moment__in=moments))
    return unpacked(b"".join(rows.values_list("data", flat=True))).reshape(-1, DIMENSIONS)


def _ids(hits: Sequence[Hit]) -> tuple[list[int], list[int]]:
    """Of the whole sounds, and of the moments."""
    sounds = [hit.entry_id for hit in hits if hit.moment_id is None]
    return sounds, [hit.moment_id for hit in hits if hit.moment_id is not None]


def _finished_upload(token: object, request: HttpRequest | None) -> QueryFile:
    upload = storage.find(token, request)
    if upload is None:
        raise NoSuchExample("example", _("That file has expired, or was sent by someone else."))
    if upload.state != State.DONE:
        raise NotAnalysed("example", *storage.progress(upload))
    return upload


def _not_analysed(sound: Result) -> NotAnalysed:
    if sound.state in (State.SKIPPED, State.FAILED) or sound.start is not None:
        message = _("This sound could not be analysed, so nothing can be compared with it.")
        return NotAnalysed("similar_to", message, pending=False)
    return NotAnalysed("similar_to", _("This sound has not been analysed yet."), pending=True)


def _as_result(upload: QueryFile) -> Result:
    return Result(
        sound=None,
        id=None,
        title=_("Your file"),
        tags=[],
        duration=upload.duration,
        label=upload.label,
        probability=upload.probability,
        state=upload.state,
        url=None,
        audio_url=None,
        peaks=bytes(upload.peaks),
    )
