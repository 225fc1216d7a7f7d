"""Counts that stay quick on a large library by stopping early, and that say when they did."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from classifier.taxonomy import LABELS, labels_in
from soundsearch.retrieval.criteria import MAX_RESULTS
from soundsearch.retrieval.matching import MOMENTS_A_RECORDING, Pool
from soundsearch.vocabulary import CLASSES

ANY = ""
_MEMBERS = {ANY: (*LABELS, ""), **{name: labels_in(name) for name in CLASSES}}


@dataclass(frozen=True)
class Count:
    value: int
    capped: bool = False
    """The true count is at least `value`."""

    def __bool__(self) -> bool:
        return bool(self.value or self.capped)


@dataclass(frozen=True)
class Tally:
    total: Count
    longer: Count
    classes: dict[str, Count]


def tally(pools: Sequence[Pool]) -> Tally:
    sounds = pools[0]
    classes = [_by_class(pool, pool.rows.filter(pool.short)) for pool in pools]
    return Tally(
        total=_sum(_by_class(pool, pool.matches)[ANY] for pool in pools),
        longer=_by_class(sounds, sounds.rows.filter(sounds.wanted, ~sounds.short))[ANY],
        classes={name: _sum(counts[name] for counts in classes) for name in _MEMBERS},
    )


def _by_class(pool: Pool, rows: QuerySet[Any]) -> dict[str, Count]:
    found = list(rows.values_list("label", pool.field("pk"))[: MAX_RESULTS + 1])
    counts = {}
    for name, labels in _MEMBERS.items():
        by_entry = Counter(entry for label, entry in found if label in labels)
        value = sum(min(count, MOMENTS_A_RECORDING) for count in by_entry.values())
        counts[name] = Count(value, len(found) > MAX_RESULTS)
    return counts


def _sum(counts: Iterable[Count]) -> Count:
    values, capped = zip(*((count.value, count.capped) for count in counts), strict=True)
    return Count(min(sum(values), MAX_RESULTS), any(capped) or sum(values) > MAX_RESULTS)
