"""The order of results. It is computed in SQL from the entry alone, and so alike everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import and_, attrgetter, or_
from typing import Any

from django.db.models import Case, F, FloatField, Q, Value, When

from soundsearch.backends.text import text_index
from soundsearch.models import Entry
from soundsearch.retrieval.counting import Tally
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.matching import Pool, with_spares, without_floods
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.retrieval.results import Hit
from soundsearch.retrieval.survey import Peek, Row
from soundsearch.text.words import Term

_IN_TAGS, _IN_TITLE = 4.0, 2.0
_WALK_AT_LEAST, _WALK_PER_RESULT = 20_000, 100
# In a blend, having every word is worth this much probability. So a sound that has the words and
# sounds right comes first, then one that clearly sounds right, then one that only has the words.
_WORDS_WORTH = 0.7
_RELEVANCE_WORTH = 0.15


@dataclass(frozen=True)
class _Ranked(Hit):
    key: tuple[Any, ...] = field(default=(), compare=False)


def peek(pool: Pool, reading: Reading, criteria: Criteria) -> Peek | None:
    """What counting can fetch for `best` on its way. Without words, an index is quicker."""
    if not pool.words:
        return None
    columns = [*_keys(pool, reading, criteria), F(pool.path("pk"))]
    return Peek(columns, _peek_size(pool, criteria))


def best(
    pools: Sequence[Pool],
    reading: Reading,
    criteria: Criteria,
    count: int,
    counted: Tally,
) -> list[Hit]:
    """In a total order, so that pages neither skip nor repeat. `counted` changes only the speed."""
    is_crowded = counted.total.capped and counted.leaders[0] is None
    if is_crowded and (top := _most_downloaded_best_matches(pools[0], reading, criteria, count)):
        return top
    found: list[_Ranked] = []
    for pool, peeked in zip(pools, counted.leaders, strict=False):
        fetch = partial(_fetch, pool, reading, criteria, peeked)
        found += without_floods(fetch, count) if pool.holds_moments else fetch(count)
    return list(sorted(found, key=attrgetter("key"), reverse=True)[:count])


def _fetch(
    pool: Pool, reading: Reading, criteria: Criteria, peeked: list[Row] | None, count: int
) -> list[_Ranked]:
    rows = peeked
    if rows is None or count > _peek_size(pool, criteria):
        rows = [
            row
            for part, keys, order in _parts(pool, reading, criteria)
            for row in part.matches.order_by(*order).values_list(*keys, pool.path("pk"))[:count]
        ]
    of_moments = pool.holds_moments
    found = [
        _Ranked(entry_id, pk if of_moments else None, key=(*map(float, key), pk))
        for *key, pk, entry_id in rows
    ]
    return sorted(found, key=attrgetter("key"), reverse=True)[:count]


def _peek_size(pool: Pool, criteria: Criteria) -> int:
    return with_spares(criteria.depth) if pool.holds_moments else criteria.depth


def _parts(
    pool: Pool, reading: Reading, criteria: Criteria
) -> list[tuple[Pool, list[Any], list[Any]]]:
    """Each with its sort keys, and the order to ask the database for.

    A class without words is much of the library, and is split so that an index gives the order.
    """
    keys = _keys(pool, reading, criteria)
    if _is_by_probability(reading, criteria) and not pool.words:
        labels = pool.labels or []
        return [(replace(pool, labels=[label]), keys, ["-probability", "-pk"]) for label in labels]
    if _is_by_probability(reading, criteria):  # A common word is soon met on a walk down the class.
        pool = pool.narrowed(text_index(pool.rows.db).if_it_helps(Q(label__in=pool.labels)))
    # A constant needs no sorting, and would keep the database from using an index.
    order = [key.desc() for key in keys if not isinstance(key, Value)]
    if reading.mode is Mode.BLENDED and not pool.words:
        said = pool.has_all(reading.with_class_word)
        only_heard = replace(pool.narrowed(~said), also=Q())
        has_word = replace(pool, labels=[])
        return [(has_word, keys, order), (only_heard, keys, ["-probability", "-pk"])]
    return [(pool, keys, order)]


def _most_downloaded_best_matches(
    sounds: Pool, reading: Reading, criteria: Criteria, count: int
) -> list[Hit] | None:
    """Walk down the downloads, and stop once enough sounds have the highest possible relevance."""
    if reading.mode not in (Mode.TEXT, Mode.BASELINE) or sounds.labels is not None:
        return None
    has_words = sounds.has_all(sounds.words)
    is_top = [has_words]
    if reading.mode is Mode.TEXT:
        is_top = [text_index(sounds.rows.db).if_it_helps(has_words)]
        is_top += [_holds("tag_terms", term) for term in sounds.words]
        if len(reading.in_order) > 1:
            is_top.append(_in_order(sounds, reading))
    ladder = Entry.objects.order_by("-downloads").values_list("downloads", flat=True)
    rung = ladder[_WALK_PER_RESULT * count + _WALK_AT_LEAST :].first() or 0
    top = sounds.rows.filter(*is_top, sounds.short, duration__isnull=False, downloads__gte=rung)
    found = list(top.order_by("-downloads", "-pk").values_list("pk", flat=True)[:count])
    return list(map(Hit, found)) if len(found) == count else None


def _is_by_probability(reading: Reading, criteria: Criteria) -> bool:
    return reading.mode is Mode.CLASS or bool(criteria.kind and not reading.in_order)


def _keys(pool: Pool, reading: Reading, criteria: Criteria) -> list[Any]:
    """What to sort by, highest first."""
    last = [Value(not pool.holds_moments), F("pk")]
    if _is_by_probability(reading, criteria):
        return [F("probability"), *last]
    length_known = Value(1.0) if pool.holds_moments else _worth(Q(duration__isnull=False), 1)
    if reading.mode is Mode.BLENDED:
        return [length_known, _blend(pool, reading), *last]
    score = _relevance(pool, reading) if reading.mode is Mode.TEXT and pool.words else Value(0.0)
    # Moments come after the whole sounds that match as well.
    return [
        length_known,
        score,
        F("probability") - 2 if pool.holds_moments else F("downloads"),
        *last,
    ]


def _blend(pool: Pool, reading: Reading) -> Any:
    most = _IN_TAGS * len(reading.with_class_word) + 1
    is_heard, is_said = Q(label=reading.heard), pool.has_all(reading.with_class_word)
    # A recording's words say nothing for a moment of it that sounds like something else.
    return (
        _worth(is_heard, F("probability"))
        + _worth(is_said & is_heard if pool.holds_moments else is_said, _WORDS_WORTH)
        + _relevance(pool, reading) * Value(_RELEVANCE_WORTH / most)
    )


def _relevance(pool: Pool, reading: Reading) -> Any:
    """Tags above title above description, and a little more for the words in their order."""
    points = [
        Case(
            When(_holds(pool.path("tag_terms"), term), then=_IN_TAGS),
            When(_holds(pool.path("title_terms"), term), then=_IN_TITLE),
            default=0.0,
        )
        for term in reading.with_class_word
    ]
    if len(reading.in_order) > 1:
        points.append(_worth(_in_order(pool, reading), 1))
    return _sum(points)


def _in_order(pool: Pool, reading: Reading) -> Q:
    whole = Term((reading.in_order,))
    return _holds(pool.path("tag_terms"), whole) | _holds(pool.path("title_terms"), whole)


def _holds(column: str, term: Term) -> Q:
    spellings = (
        reduce(and_, (Q(**{f"{column}__contains": f" {' '.join(stems)} "}) for stems in phrases))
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
