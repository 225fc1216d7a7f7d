"""Counts that stay quick on a large library by stopping early, and that say when they did."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import BooleanField, ExpressionWrapper, F, IntegerField, QuerySet, Value

from classifier.taxonomy import labels_in
from soundsearch.retrieval.criteria import MAX_RESULTS
from soundsearch.retrieval.matching import MOMENTS_A_RECORDING, Pool
from soundsearch.vocabulary import CLASSES

ANY = ""
_SCAN_FACTOR = 1.6
_MEMBERS = {ANY: None, **{name: labels_in(name) for name in CLASSES}}


@dataclass(frozen=True)
class Count:
    value: int
    capped: bool = False
    """The true count is at least `value`."""

    def __bool__(self) -> bool:
        return bool(self.value or self.capped)

    def __add__(self, other: "Count") -> "Count":
        value = self.value + other.value
        return Count(min(value, MAX_RESULTS), self.capped or other.capped or value > MAX_RESULTS)


@dataclass(frozen=True)
class Tally:
    total: Count
    longer: Count
    classes: dict[str, Count]


def tally(pools: Sequence[Pool]) -> Tally:
    """Each scan stops at the cap, and none is made whose answer is already known."""
    classes = dict.fromkeys(_MEMBERS, Count(0))
    total = longer = Count(0)
    for pool in pools:
        survey, labels = None, None if pool.also else pool.labels
        if not classes[ANY].capped:
            # A blend is narrowed by what it found. Any other search may switch to another class.
            survey = _survey(pool, pool.wanted if pool.also else pool.with_words)
            classes = {name: n + survey.count(_MEMBERS[name]) for name, n in classes.items()}
        if total.capped:
            continue
        if survey is None or (labels is not None and survey.is_partial):
            survey, labels = _survey(pool, pool.wanted), None
        total += survey.count(labels)
        if not pool.holds_moments:
            longer += survey.count(labels, short=False)
    return Tally(total, longer, classes)


@dataclass(frozen=True)
class _Survey:
    groups: list[tuple[str, bool, int | None, int]]
    """A label, whether they are short enough, the recording if they are moments, and how many."""
    is_partial: bool
    has_all_short: bool

    @cached_property
    def _by_label(self) -> dict[tuple[str, bool], list[tuple[int | None, int]]]:
        grouped = defaultdict(list)
        for label, is_short, recording, rows in self.groups:
            grouped[label, is_short].append((recording, rows))
        return grouped

    def count(self, labels: Sequence[str] | None, *, short: bool = True) -> Count:
        found: dict[int | None, int] = defaultdict(int)
        for (label, is_short), groups in self._by_label.items():
            if is_short == short and (labels is None or label in labels):
                for recording, rows in groups:
                    found[recording] += rows
        sounds = found.pop(None, 0)
        moments = sum(map(min, found.values(), repeat(MOMENTS_A_RECORDING)))
        return Count(sounds + moments, not self.has_all_short if short else self.is_partial)


def _survey(pool: Pool, rows: QuerySet[Any]) -> _Survey:
    """One scan counts the short and the long, unless the long crowd the short out of it."""
    most = round(_SCAN_FACTOR * MAX_RESULTS)
    groups = _grouped(pool, rows, most + 1)
    if sum(group[-1] for group in groups) <= most:
        return _Survey(groups, is_partial=False, has_all_short=True)
    if sum(group[-1] for group in groups if group[1]) <= MAX_RESULTS:
        groups = [group for group in groups if not group[1]]
        groups += _grouped(pool, rows.filter(pool.short), MAX_RESULTS + 1)
    has_all_short = sum(group[-1] for group in groups if group[1]) <= MAX_RESULTS
    return _Survey(groups, is_partial=True, has_all_short=has_all_short)


def _grouped(pool: Pool, rows: QuerySet[Any], limit: int) -> list[Any]:
    recording = F("entry_id") if pool.holds_moments else Value(None, IntegerField())
    sample = rows.values(
        "label", short=ExpressionWrapper(pool.short, BooleanField()), recording=recording
    )
    try:
        sql, parameters = sample[:limit].query.get_compiler(rows.db).as_sql()
    except EmptyResultSet:
        return []
    # The ORM cannot group the rows of a slice.
    with connections[rows.db].cursor() as cursor:
        grouped = f"SELECT label, short, recording, count(*) FROM ({sql}) sample GROUP BY 1, 2, 3"
        cursor.execute(grouped, parameters)
        return cursor.fetchall()
