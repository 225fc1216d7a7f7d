"""Turn an example and the searcher's marks into vectors to search by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.models.similarity import refined
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import Among, Condition, Not, Scored, all_of
from soundsearch.engines.plan import Hit
from soundsearch.models import QueryFile, State
from soundsearch.query_files import storage
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import NoSuchExample, NotAnalysed
from soundsearch.retrieval.references import locate
from soundsearch.retrieval.results import Result, load_results
from soundsearch.retrieval.stored_vectors import Vectors, vectors_of


@dataclass(frozen=True)
class Example:
    query: VectorQuery
    result: Result | None
    others: Condition
    """Everything but the example itself, and what the searcher wants less of."""
    more: list[Hit]
    less: list[Hit]


def example_of(criteria: Criteria, request: HttpRequest | None) -> Example | None:
    """None unless the search is by example."""
    if not (criteria.example or criteria.more) and criteria.similar_to is None:
        return None
    more, less = (locate(references, request) for references in (criteria.more, criteria.less))
    own: list[Hit] = []
    start, result = Vectors.of([]), None
    if criteria.example:
        file = _analysed_file(criteria.example, request)
        start, result = (
            Vectors.of([(file.vector, file.embedding_space, file.embedding)]),
            _shown(file),
        )
    elif criteria.similar_to is not None:
        own = locate([criteria.similar_to], request)
        if (result := next(iter(load_results(own)), None)) is None:
            raise NoSuchExample("similar_to", _("There is no such sound."))
        if not len((start := _vectors(own)).timbre):
            raise _not_analysed(result)
    liked, disliked = _vectors(more), _vectors(less)
    if not len(start.timbre) + len(liked.timbre):
        return None
    is_embedded = len(start.embedding) if result else len(liked.embedding)
    query = VectorQuery(
        refined(start.timbre, liked.timbre, disliked.timbre),
        refined(start.embedding, liked.embedding, disliked.embedding) if is_embedded else None,
    )
    return Example(query, result, _other_than(own + less), more, less)


def _vectors(hits: Sequence[Hit]) -> Vectors:
    return vectors_of(hit.item_id for hit in hits) if hits else Vectors.of([])


def _other_than(hits: Sequence[Hit]) -> Condition:
    """A whole sound takes its moments with it."""
    sounds = [hit.entry_id for hit in hits if hit.moment_id is None]
    moments = np.unique([hit.item_id for hit in hits if hit.moment_id]).astype(np.int64)
    unwanted = [Among.of(sounds)] if sounds else []
    return all_of(*map(Not, unwanted), *([Not(Scored(moments, moments))] if len(moments) else []))


def _analysed_file(token: object, request: HttpRequest | None) -> QueryFile:
    file = storage.find(token, request)
    if file is None:
        raise NoSuchExample("example", _("That file has expired, or was sent by someone else."))
    if file.state != State.DONE:
        raise NotAnalysed("example", *storage.progress(file))
    return file


def _not_analysed(sound: Result) -> NotAnalysed:
    if sound.state in (State.SKIPPED, State.FAILED) or sound.start is not None:
        message = _("This sound could not be analysed, so nothing can be compared with it.")
        return NotAnalysed("similar_to", message, pending=False)
    return NotAnalysed("similar_to", _("This sound has not been analysed yet."), pending=True)


def _shown(file: QueryFile) -> Result:
    return Result(
        sound=None,
        id=None,
        title=file.name or _("Your file"),
        tags=[],
        duration=file.duration,
        label=file.label,
        probability=file.probability,
        state=file.state,
        url=None,
        audio_url=None,
        peaks=bytes(file.peaks),
    )
