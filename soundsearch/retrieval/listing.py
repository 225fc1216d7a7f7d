"""Walk down a ranking, keeping what the viewer may see and what would not flood the list."""

import numpy as np

from soundsearch.engines import schema
from soundsearch.engines.base import Ranked, Searcher
from soundsearch.engines.conditions import EVERYTHING, Condition, Has, Not, Order, all_of, any_of
from soundsearch.retrieval.visibility import Viewer

LONG_WALK = 1000


class Listing:
    def __init__(
        self,
        searcher: Searcher,
        viewer: Viewer,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
    ) -> None:
        """It tells the viewer what it will ask, so that counting can ask in the same query."""
        self._searcher, self._viewer, self._count = searcher, viewer, count
        self._condition, self._order, self._group = condition, order, group
        self._is_narrowed = False
        self._asked = with_spares(count) * (4 if group else 1)
        self._ranked = searcher.top(condition, order, self._asked, group)
        viewer.expect(self._ranked.sounds[self._candidates()])

    def results(self) -> Ranked:
        while True:
            places = self._candidates()
            is_seen = self._viewer.sees(self._ranked.sounds[places])
            first = places[is_seen][: self._count]
            # A hidden sound may have stood in the way of another of its group.
            blocking = places[~is_seen][self._ranked.groups[places[~is_seen]] >= 0]
            is_full, is_all = len(first) == self._count, len(self._ranked.sounds) < self._asked
            if is_full and not (blocking < first[-1]).any():
                break
            if is_seen.all() and is_all:
                break
            if is_seen.all():
                self._fetch_more(self._ranked[first])
        return self._ranked[first]

    def _fetch_more(self, found: Ranked) -> None:
        """A long walk skips what cannot be listed: hidden sounds, and the rest of a group."""
        is_long = self._asked > LONG_WALK
        if is_long and not self._is_narrowed and (own := self._viewer.own):
            self._condition, self._is_narrowed = all_of(own, self._condition), True
        else:
            self._asked = int(self._asked * min(1.5 * self._count / (len(found.items) + 1) + 1, 8))
        wanted = all_of(self._condition, self._without_rest(found) if is_long else EVERYTHING)
        self._ranked = self._searcher.top(wanted, self._order, self._asked, self._group)

    def _without_rest(self, found: Ranked) -> Condition:
        """These items, and whatever is in none of their groups."""
        if not self._group or not len(best := found.items[found.groups >= 0]):
            return EVERYTHING
        groups = tuple(self._searcher.buckets(best, self._group, len(best), 0))
        return any_of(best, Not(Has(self._group, groups)))

    def _candidates(self) -> np.ndarray:
        """Places in the ranking: a group's first item, and a recording's first few."""
        ranked = self._ranked
        is_hidden = self._viewer.is_known_hidden(ranked.sounds)
        places = np.flatnonzero(~is_hidden)
        if (is_grouped := ranked.groups[places] >= 0).any():
            places = places[~is_grouped | (_occurrence(ranked.groups[places]) == 0)]
        places = places[_occurrence(ranked.sounds[places]) < schema.RESULTS_A_RECORDING]
        # The more have been hidden, the more are tried, or each round would gain only a page.
        return places[: with_spares(self._count) + int(is_hidden.sum())]


def with_spares(count: int) -> int:
    return count + count // 4 + 10


def _occurrence(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before."""
    order = values.argsort(kind="stable")
    ordered, counts = values[order], np.empty(len(values), int)
    counts[order] = np.arange(len(values)) - ordered.searchsorted(ordered)
    return counts
