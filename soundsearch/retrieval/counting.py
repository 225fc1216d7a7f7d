"""Counts that stay quick on a large library by stopping early, and that say when they did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Max

from classifier.taxonomy import labels_in
from soundsearch.models import Entry
from soundsearch.retrieval.criteria import MAX_RESULTS
from soundsearch.retrieval.matching import Pool
from soundsearch.retrieval.survey import Peek, Row, survey
from soundsearch.text.vocabulary import CLASSES

ANY = ""
LARGE_LIBRARY = 100_000
_SAMPLE = 2000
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
    leaders: list[list[Row] | None]
    """For each pool, the answer to its `Peek`, if the counting found one."""


def tally(pools: Sequence[Pool], peeks: Sequence[Peek | None], *, rough: bool = False) -> Tally:
    """Each scan stops at a cap, and none is made whose answer is already known.

    A large library counts only a sample for the classes not chosen, and for all if `rough`.
    """
    is_large = (Entry.objects.aggregate(last=Max("pk"))["last"] or 0) > LARGE_LIBRARY
    sample = _SAMPLE if is_large else MAX_RESULTS
    classes = dict.fromkeys(_MEMBERS, Count(0))
    total = longer = Count(0)
    leaders: list[list[Row] | None] = [None] * len(pools)
    for number, (pool, peek) in enumerate(zip(pools, peeks, strict=True)):
        if total.capped:
            break
        found = survey(pool, sample if rough else MAX_RESULTS, peek)
        leaders[number] = found.leaders
        total += Count(found.count(), not found.has_all_short)
        if not pool.holds_moments:
            longer += Count(found.count(short=False), found.is_partial)
        # A blend is narrowed by what it found. Any other search may switch to another class.
        if pool.labels is not None and not pool.also:
            if classes[ANY].capped:
                continue
            found = survey(replace(pool, labels=None), sample)
        classes = {
            name: count + Count(found.count(_MEMBERS[name]), not found.has_all_short)
            for name, count in classes.items()
        }
    if classes[ANY].capped:  # Then the moments may not have been counted.
        classes = {name: replace(count, capped=True) for name, count in classes.items()}
    return Tally(total, longer, classes, leaders)
