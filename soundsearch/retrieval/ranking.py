"""The order of results. It is computed in SQL from the entry alone, and so alike everywhere."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Case, F, FloatField, Q, Value, When

from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.matching import Pool
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.retrieval.results import Hit
from soundsearch.words import Term

_FIELD_WEIGHTS = {"tag_terms": 4, "title_terms": 2}
# In a blend, having every word is worth this much probability. So a sound that has the words and
# sounds right comes first, then one that clearly sounds right, then one that only has the words.
_WORDS_WORTH = 0.7
_RELEVANCE_WORTH = 0.15


def best(pools: Sequence[Pool], reading: Reading, criteria: Criteria, count: int) -> list[Hit]:
    """In a total order, so that pages neither skip nor repeat."""
    rows: list[tuple[Any, ...]] = []
    for pool in pools:
        keys = _keys(pool, reading, criteria)
        # A constant needs no sorting, and would keep the database from using an index.
        order = [key.desc() for key in keys if not isinstance(key, Value)]
        rows += pool.matches.order_by(*order).values_list(*keys, pool.field("pk"))[:count]
    return [
        Hit(entry_id, None if is_sound else pk)
        for *_, is_sound, pk, entry_id in sorted(rows, reverse=True)[:count]
    ]


def _keys(pool: Pool, reading: Reading, criteria: Criteria) -> list[Any]:
    """What to sort by, highest first."""
    last = [Value(not pool.holds_moments), F("pk")]
    if reading.mode is Mode.CLASS or (criteria.kind and not reading.in_order):
        return [F("probability"), *last]
    score: Any = Value(0.0)
    if reading.mode is Mode.BLENDED:
        score = _blend(pool, reading)
    elif reading.mode is Mode.TEXT and reading.required:
        score = _relevance(pool, reading)
    if pool.holds_moments:  # After whole sounds that match as well.
        return [Value(1.0), score, F("probability") - 2, *last]
    return [_worth(Q(duration__isnull=False), 1), score, F("downloads"), *last]


def _blend(pool: Pool, reading: Reading) -> Any:
    most = sum(_FIELD_WEIGHTS.values()) * len(reading.with_class_word) + 1
    return (
        _worth(Q(label=reading.heard), F("probability"))
        + _worth(pool.has_all(reading.with_class_word), _WORDS_WORTH)
        + _relevance(pool, reading) * Value(_RELEVANCE_WORTH / most)
    )


def _relevance(pool: Pool, reading: Reading) -> Any:
    """Tags above title above description, and a little more for the words in their order."""
    weights = {pool.field(name): weight for name, weight in _FIELD_WEIGHTS.items()}
    points = [
        _worth(_holds(field, term), weight)
        for term in reading.with_class_word
        for field, weight in weights.items()
    ]
    if len(reading.in_order) > 1:
        whole = Term((reading.in_order,))
        points.append(_worth(reduce(or_, (_holds(field, whole) for field in weights)), 1))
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
