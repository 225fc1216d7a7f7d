"""Gather the items that are worth scoring. Hidden ones are dropped before they can have a say."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.search import scoring
from classifier.search.word_vectors import load_word_vectors
from soundsearch.engines import Index
from soundsearch.engines.base import Ranked, Records, VectorQuery
from soundsearch.engines.conditions import EVERYTHING, NOTHING, Condition, Order, all_of
from soundsearch.models.encoder import identity
from soundsearch.retrieval.visibility import Viewer

_GROWTH, _MOST_TRIED = 8, 130_000
_LEAST_SHARE = 0.4


@dataclass(frozen=True)
class Pool:
    """Distinct items, with all that scoring needs of them."""

    index: Index
    ranked: Ranked

    @classmethod
    def of(cls, index: Index, parts: Iterable[Ranked]) -> "Pool":
        return cls(index, Ranked.union(list(parts)))

    def matching(self, condition: Condition) -> np.ndarray:
        items = self.ranked.items
        if condition in (EVERYTHING, NOTHING):
            return np.full(len(items), condition == EVERYTHING)
        found = self.index.items.top(all_of(items, condition), (), len(items))
        return np.isin(items.ids, found.items.ids)

    @cached_property
    def records(self) -> Records:
        return self.index.items.records(self.ranked)

    def candidates(self, *, by_sound: bool) -> scoring.Candidates:
        items, records = self.ranked.items, self.records
        return scoring.Candidates(
            records.texts,
            records.text_rows,
            self.index.vectors.places(items) if by_sound else np.zeros((len(items), 1)),
            items.ids < 0,
            records.durations,
            load_word_vectors(identity().space) if by_sound else None,
        )


@dataclass(frozen=True)
class Gatherer:
    index: Index
    viewer: Viewer | None
    """None takes every sound as visible."""
    filters: Condition = EVERYTHING
    """They do not change a score. Where they leave few of the best, their own best are added."""

    def nearest(
        self, scope: Condition, query: VectorQuery, count: int, floor: float = -np.inf
    ) -> list[Ranked]:
        def fetch(condition: Condition, count: int) -> Ranked:
            near = self.index.vectors.nearest(condition, query, count)
            near = near[near.scores >= floor]
            return self.index.items.top(near, ((near,),), len(near))

        return self._best(fetch, scope, count)

    def described(
        self,
        scope: Condition,
        vector: np.ndarray,
        count: int,
        floor: float = scoring.LEAST_SIMILARITY,
    ) -> list[Ranked]:
        """The nearest to some words, with their similarities."""
        return self.nearest(scope, VectorQuery(embedding=vector, hubness=1), count, floor)

    def top(self, scope: Condition, order: Order, count: int) -> list[Ranked]:
        return self._best(lambda c, n: self.index.items.top(c, order, n), scope, count)

    def _best(
        self, fetch: Callable[[Condition, int], Ranked], scope: Condition, count: int
    ) -> list[Ranked]:
        found, is_all = self._visible(fetch, scope, count)
        if is_all or Pool(self.index, found).matching(self.filters).sum() >= _LEAST_SHARE * count:
            return [found]
        return [found, self._visible(fetch, all_of(scope, self.filters), count)[0]]

    def _visible(
        self, fetch: Callable[[Condition, int], Ranked], scope: Condition, count: int
    ) -> tuple[Ranked, bool]:
        """The best that the viewer sees, and whether those are all. It looks past hidden ones."""
        asked, is_narrowed = count, False
        while True:
            found = fetch(scope, asked)
            is_all = len(found.sounds) < asked
            seen = found[self.viewer.sees(found.sounds)] if self.viewer else found
            if is_all or 2 * len(seen.sounds) >= count or asked * _GROWTH > _MOST_TRIED:
                return seen[:count], is_all and len(seen.sounds) <= count
            if self.viewer and not is_narrowed and (own := self.viewer.own):
                scope, is_narrowed = all_of(own, scope), True
            else:
                asked *= _GROWTH
