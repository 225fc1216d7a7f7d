from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from classifier.similarity import load_space
from soundsearch.models import Vector, database


class Neighbour(NamedTuple):
    distance: float
    vector_id: int


class Ranking(ABC):
    """All vectors, by their distance from one query. Ties go to the lower id."""

    widths: Sequence[int]
    """How many of the nearest to try, in turn, before ranking the filter's own rows."""

    @abstractmethod
    def top(self, count: int) -> list[Neighbour]: ...

    @abstractmethod
    def among(self, vector_ids: QuerySet[Any], count: int) -> list[Neighbour]:
        """Exactly, over a query for ids."""


class VectorIndex(ABC):
    def nearest(
        self, query: np.ndarray, pools: Sequence[QuerySet[Any]], count: int, *, few: bool
    ) -> list[Neighbour]:
        """The nearest rows of the pools: querysets, already filtered, of models with a `vector`.

        The copy knows nothing of filters or visibility, so its candidates are checked in SQL.
        If the pools are known to hold `few` rows, ranking those costs less than a second try.
        """
        ranking = self.ranking(query)
        allowed = [
            pool.filter(vector__space=load_space().id).values_list("vector", flat=True)
            for pool in pools
        ]
        widths = [width for width in ranking.widths if width >= 1.5 * count]
        for width in widths[:1] if few else widths:
            candidates = ranking.top(width)
            ids = [candidate.vector_id for candidate in candidates]
            passed = {pk for pool in allowed for pk in pool.filter(vector__in=ids)}
            if len(passed) >= count:
                return [found for found in candidates if found.vector_id in passed][:count]
        return sorted(found for pool in allowed for found in ranking.among(pool, count))[:count]

    @abstractmethod
    def ranking(self, query: np.ndarray) -> Ranking: ...

    @abstractmethod
    def stored(self, vectors: Sequence[Vector]) -> None:
        """Called inside the transaction that saves these rows."""

    @abstractmethod
    def tidy(self) -> None:
        """Called by the reconcile."""

    @abstractmethod
    def build(self) -> None:
        """Make the copy anew."""


def current_vectors() -> QuerySet[Vector]:
    return Vector.objects.using(database()).filter(space=load_space().id)
