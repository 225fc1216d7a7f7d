"""Counts that stay quick on a large library by stopping early, and that say when they did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import QuerySet

from classifier.taxonomy import labels_in
from soundsearch.retrieval.criteria import MAX_RESULTS
from soundsearch.retrieval.matching import MOMENTS_A_RECORDING, Pool
from soundsearch.vocabulary import CLASSES

ANY = ""
_LONGER_BESIDE_CAPPED = 1000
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
    sounds = pools[0]
    surveys = [_survey(sounds, sounds.with_words.filter(sounds.short))]
    is_crowded = surveys[0].capped
    if not is_crowded:
        surveys += [_survey(pool, pool.with_words.filter(pool.short)) for pool in pools[1:]]
    total = Count(0)
    for pool, survey in zip_longest(pools, surveys):
        if total.capped:
            break
        if not survey or (survey.capped and pool.labels is not None) or pool.also:
            total += _survey(pool, pool.matches).count(None)
        else:
            total += survey.count(pool.labels)
    most = _LONGER_BESIDE_CAPPED if total.capped else MAX_RESULTS
    longer = sounds.wanted.exclude(sounds.short).values("pk")[: most + 1].count()
    return Tally(
        total,
        Count(min(longer, most), longer > most),
        {
            name: sum((survey.count(labels) for survey in surveys), Count(0, is_crowded))
            for name, labels in _MEMBERS.items()
        },
    )


@dataclass(frozen=True)
class _Survey:
    groups: list[tuple[str, int | None, int]]
    """A label, the recording if these are moments, and how many rows."""

    @cached_property
    def capped(self) -> bool:
        return sum(rows for *_, rows in self.groups) > MAX_RESULTS

    def count(self, labels: Sequence[str] | None) -> Count:
        found = Counter[int | None]()
        for label, recording, rows in self.groups:
            if labels is None or label in labels:
                found[recording] += rows
        sounds = found.pop(None, 0)
        moments = sum(min(rows, MOMENTS_A_RECORDING) for rows in found.values())
        return Count(sounds + moments, self.capped)


def _survey(pool: Pool, rows: QuerySet[Any]) -> _Survey:
    columns = ["label", "entry_id"] if pool.holds_moments else ["label"]
    try:
        sample, parameters = (
            rows.values(*columns)[: MAX_RESULTS + 1].query.get_compiler(rows.db).as_sql()
        )
    except EmptyResultSet:
        return _Survey([])
    # The ORM cannot group the rows of a slice.
    recording = "entry_id" if pool.holds_moments else "NULL"
    with connections[rows.db].cursor() as cursor:
        grouped = f"SELECT label, {recording}, count(*) FROM ({sample}) sample GROUP BY 1, 2"
        cursor.execute(grouped, parameters)
        return _Survey(cursor.fetchall())
