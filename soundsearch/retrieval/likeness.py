"""Turn an example and the searcher's feedback into a vector, and find what lies near it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.similarity import DIMENSIONS, consensus, refined
from soundsearch import examples
from soundsearch.backends.vectors import vector_index
from soundsearch.backends.vectors.base import current_vectors
from soundsearch.models import Entry, Example, State, unpacked
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import NoSuchExample, NotAnalysed
from soundsearch.retrieval.results import Hit, Result, load_results
from soundsearch.retrieval.visibility import visible_entries


@dataclass(frozen=True)
class Likeness:
    vector: np.ndarray
    example: Result | None
    left_out: list[Hit]
    """The example itself, and what the searcher wants less of."""


def likeness(criteria: Criteria, request: HttpRequest | None) -> Likeness | None:
    """None unless the search is by example."""
    more, less = (_locate(references, request) for references in (criteria.more, criteria.less))
    example: Result | None
    if criteria.example:
        upload = _finished_upload(criteria.example, request)
        own, start, example = [], unpacked(upload.vector)[None], _as_result(upload)
    elif criteria.similar_to is not None:
        own = _locate([criteria.similar_to], request)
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


def nearest(vector: np.ndarray, entries: QuerySet[Entry], count: int) -> list[Hit]:
    found = vector_index().nearest(vector, [entries], count)
    rows = current_vectors().filter(pk__in=[neighbour.vector_id for neighbour in found])
    owners = dict(rows.values_list("pk", "entry"))
    return [Hit(owners[pk], distance=max(distance, 0)) for distance, pk in found if pk in owners]


def like_most_of(seeds: Sequence[Hit], entries: QuerySet[Entry], count: int) -> list[Hit]:
    vectors = vectors_of(seeds)
    return nearest(consensus(vectors), entries, count) if len(vectors) else []


def vectors_of(hits: Sequence[Hit]) -> np.ndarray:
    rows = current_vectors().filter(entry__in=[hit.entry_id for hit in hits])
    return unpacked(b"".join(rows.values_list("data", flat=True))).reshape(-1, DIMENSIONS)


def _locate(references: Sequence[Any], request: HttpRequest | None) -> list[Hit]:
    """A hidden or deleted sound is passed over exactly as one that never existed."""
    key_field = Entry._meta.get_field("sound").target_field
    keys = []
    for reference in references:
        with suppress(ValidationError):
            key = key_field.to_python(str(getattr(reference, "pk", reference)))
            key_field.run_validators(key)
            keys.append(key)
    entries = visible_entries(request).filter(sound__in=keys)
    return [Hit(pk) for pk in entries.values_list("pk", flat=True)]


def _finished_upload(token: object, request: HttpRequest | None) -> Example:
    upload = examples.find(token, request)
    if upload is None:
        raise NoSuchExample("example", _("That file has expired, or was sent by someone else."))
    if upload.state != State.DONE:
        raise NotAnalysed("example", *examples.progress(upload))
    return upload


def _not_analysed(sound: Result) -> NotAnalysed:
    if sound.state in (State.SKIPPED, State.FAILED):
        message = _("This sound could not be analysed, so nothing can be compared with it.")
        return NotAnalysed("similar_to", message, pending=False)
    return NotAnalysed("similar_to", _("This sound has not been analysed yet."), pending=True)


def _as_result(upload: Example) -> Result:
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
