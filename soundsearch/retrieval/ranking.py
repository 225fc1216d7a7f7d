"""The order of results. It is computed in SQL from the entry alone, and so alike everywhere."""

from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Case, F, FloatField, Q, QuerySet, Value, When

from soundsearch.models import Entry
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.matching import has_class_word
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.words import Term

_FIELD_WEIGHTS = {"tag_terms": 4, "title_terms": 2}
# In a blend, having every word is worth this much probability. So a sound that has the words and
# sounds right comes first, then one that clearly sounds right, then one that only has the words.
_WORDS_WORTH = 0.7
_RELEVANCE_WORTH = 0.15


def ranked(entries: QuerySet[Entry], reading: Reading, criteria: Criteria) -> QuerySet[Entry]:
    """A total order, so that pages neither skip nor repeat."""
    if reading.mode is Mode.CLASS or (criteria.kind and not reading.in_order):
        return entries.order_by("-probability", "-pk")
    keys = {"length_known": _worth(Q(duration__isnull=False), 1)}
    if reading.mode is Mode.BLENDED:
        keys["score"] = _blend(reading, entries.db)
    elif reading.mode is Mode.TEXT and reading.required:
        keys["score"] = _relevance(reading.required, reading)
    return entries.alias(**keys).order_by(*(f"-{key}" for key in keys), "-downloads", "-pk")


def _blend(reading: Reading, alias: str) -> Any:
    assert reading.class_word
    terms = [*reading.required, reading.class_word.term]
    most = sum(_FIELD_WEIGHTS.values()) * len(terms) + 1
    return (
        _worth(Q(label=reading.heard), F("probability"))
        + _worth(has_class_word(reading, alias), _WORDS_WORTH)
        + _relevance(terms, reading) * Value(_RELEVANCE_WORTH / most)
    )


def _relevance(terms: list[Term], reading: Reading) -> Any:
    """Tags above title above description, and a little more for the words in their order."""
    points = [
        _worth(_holds(field, term), weight)
        for term in terms
        for field, weight in _FIELD_WEIGHTS.items()
    ]
    if len(reading.in_order) > 1:
        whole = Term((reading.in_order,))
        points.append(_worth(reduce(or_, (_holds(field, whole) for field in _FIELD_WEIGHTS)), 1))
    return _sum(points)


def _holds(field: str, term: Term) -> Q:
    spellings = (
        reduce(and_, (Q(**{f"{field}__contains": f" {' '.join(stems)} "}) for stems in phrases))
        for phrases in term.alternatives
    )
    return reduce(or_, spellings)


def _worth(condition: Q, value: float | F) -> Any:
    then = value if isinstance(value, F) else Value(float(value))
    return Case(When(condition, then=then), default=Value(0.0), output_field=FloatField())


def _sum(points: list[Any]) -> Any:
    # As a balanced tree: a long query's chain would overflow SQLite's parser.
    half = len(points) // 2
    return _sum(points[:half]) + _sum(points[half:]) if half else points[0]
