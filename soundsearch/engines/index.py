"""The index as one viewer sees it. This is the only place where a search applies visibility."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from classifier.taxonomy import LABELS
from soundsearch.engines import schema
from soundsearch.engines.base import (
    Bucket,
    Facet,
    Pending,
    Ranked,
    Searcher,
    VectorIndex,
    VectorQuery,
)
from soundsearch.engines.conditions import (
    EVERYTHING,
    Among,
    Condition,
    Has,
    Labels,
    Not,
    Order,
    all_of,
    any_of,
)
from soundsearch.engines.scope import MOST_CHECKED, Guess, TooManyHidden

EXACT = 1000
"""Counts are exact up to this number."""
LONG_WALK = 1000
"""A list that has read more items than this stops reading the groups that it already has."""
_SPOT_CHECKS = 30
_NEARLY = 1.1
"""A count this little above the limit may really be below it, so the host confirms it too."""


@dataclass(frozen=True)
class Count:
    value: int
    approximate: bool = False

    def __bool__(self) -> bool:
        return self.value > 0


@dataclass(frozen=True)
class Counts:
    total: Count
    facets: dict[Facet, dict[str, Count]]


@dataclass(frozen=True)
class Index:
    items: Searcher
    vectors: VectorIndex
    certain: Condition = EVERYTHING
    """What the viewer sees, if the host has just said so."""
    guess: Guess | None = None

    def seeing(self, visible: Among | Guess) -> "Index":
        if isinstance(visible, Guess):
            return replace(self, guess=visible)
        return replace(self, certain=visible)

    def rely_on(self, entry_ids: np.ndarray) -> None:
        """Have the host confirm these, because they are shown or have changed what is shown."""
        if self.guess:
            self.guess.assume(entry_ids)

    def top(
        self,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
        marks: Sequence[Condition] = (),
    ) -> Pending[Ranked]:
        wanted = all_of(condition, self.certain)
        return self._visible(lambda n: self.items.top(wanted, order, n, group, marks), count)

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Pending[Ranked]:
        wanted = all_of(condition, self.certain)
        return self._visible(lambda n: self.vectors.nearest(wanted, query, n), count)

    def listed(
        self,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
        marks: Sequence[Condition] = (),
    ) -> Ranked:
        """As `top`, with only the first item of each group and the first few of each recording."""
        asked, wanted = (count + count // 4 + 10) * (4 if group else 1), condition
        while True:
            found = self.top(wanted, order, asked, group, marks).result()
            kept = found[(found.groups == "") | (_occurrences(found.groups) == 0)]
            kept = kept[_occurrences(kept.entries) < schema.RESULTS_A_RECORDING][:count]
            if len(kept) == count or len(found) < asked:
                self.rely_on(kept.entries)
                return kept
            if group and asked > LONG_WALK:
                leaders = kept[kept.groups != ""]
                other_groups = Not(Has(group, tuple(leaders.groups.tolist())))
                wanted = all_of(condition, any_of(leaders.items, other_groups))
            asked = int(asked * min(1.5 * count / (len(kept) + 1) + 1, 8))

    def count(
        self,
        condition: Condition,
        facets: Sequence[Facet] = (),
        group: str | None = None,
        *,
        exact_up_to: int | None = None,
        sampled: bool = True,
    ) -> Pending[Counts]:
        """Of few matches, the host confirms them all. Of many, it confirms one for each value."""
        few, wanted = EXACT if exact_up_to is None else exact_up_to, self._among_visible(condition)
        first = self.items.count(wanted, facets, group, exact=not sampled)
        confirm = self._confirmation(condition, int(_NEARLY * few))

        def result() -> Counts:
            found = first.result()
            if not found.is_exact and found.ungrouped <= 2 * few:
                found = self.items.count(wanted, facets, group, exact=True).result()
            buckets = (each for values in found.facets.values() for each in values.values())
            confirm([found.total, *buckets], is_checked := found.ungrouped <= _NEARLY * few)
            for facet in (each for each in facets if each.field == schema.LABEL and not is_checked):
                # A class without results cannot be chosen, so that must be certain.
                if absent := tuple(label for label in LABELS if label not in found.facets[facet]):
                    self._confirmation(all_of(condition, Labels(absent)), 0)([], True)
            is_few = found.ungrouped <= few
            counted = {
                facet: {value: Count(each.count, not is_few) for value, each in values.items()}
                for facet, values in found.facets.items()
            }
            return Counts(Count(found.total.count, not is_few), counted)

        return Pending(result)

    def frequency(self, condition: Condition, exact_up_to: int = 0) -> Pending[int]:
        """How many sounds have some words. It is never 0 in error, nor more than 0 in error."""
        first = self.items.frequency(self._among_visible(condition))
        confirm = self._confirmation(condition, exact_up_to)

        def result() -> int:
            found = first.result()
            confirm([found], found.count <= exact_up_to)
            return found.count

        return Pending(result)

    def _among_visible(self, condition: Condition) -> Condition:
        return all_of(condition, self.guess.visible if self.guess else self.certain)

    def _confirmation(self, condition: Condition, few: int) -> Callable[[list[Bucket], bool], None]:
        """A function to call with the counts. A cluster is asked now, to save a request then."""
        if self.guess is None:
            return lambda _buckets, _is_few: None
        limit = min(self.guess.with_hidden(few), MOST_CHECKED)
        some = self.items.entries(condition, limit)

        def confirm(buckets: list[Bucket], is_few: bool) -> None:
            if not is_few:
                self.rely_on(np.array([bucket.witness for bucket in buckets]))
                if len(buckets) > 1:  # These show whether many sounds have changed at once.
                    self.rely_on(some.result()[:: limit // _SPOT_CHECKS + 1])
            elif (
                len(entry_ids := some.result()) <= limit
                or len(entry_ids := self.items.entries(condition, MOST_CHECKED).result())
                <= MOST_CHECKED
            ):
                self.rely_on(entry_ids)
            else:
                raise TooManyHidden

        return confirm

    def _visible(self, fetch: Callable[[int], Pending[Ranked]], count: int) -> Pending[Ranked]:
        """A guess cannot be a filter, since a sound that was published a moment ago must be found.

        So hidden items are fetched too, and the host confirms those that are passed over.
        """
        if (guess := self.guess) is None:
            return fetch(count)
        first = fetch(guess.with_hidden(count))

        def result() -> Ranked:
            asked, found = guess.with_hidden(count), first.result()
            while (
                len(found) == asked and np.count_nonzero(guess.visible.has(found.entries)) < count
            ):
                if asked - count > MOST_CHECKED:
                    raise TooManyHidden
                found = fetch(asked := 4 * asked).result()
            is_visible = guess.visible.has(found.entries)
            is_reached = np.cumsum(is_visible) - is_visible < count
            guess.assume(found.entries[is_reached & ~is_visible])
            return found[is_reached & is_visible]

        return Pending(result)


def _occurrences(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before."""
    order = values.argsort(kind="stable")
    ordered, counts = values[order], np.empty(len(values), int)
    counts[order] = np.arange(len(values)) - ordered.searchsorted(ordered)
    return counts
