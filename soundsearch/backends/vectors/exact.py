"""Exact search with NumPy, over a matrix that all processes of a machine share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import QuerySet

from soundsearch.backends.vectors.base import Neighbour, Ranking, VectorIndex
from soundsearch.backends.vectors.matrix import SharedMatrix
from soundsearch.models import Vector

_SAMPLE_EVERY = 32


class _Scores(Ranking):
    widths = (100, 800, 5000)

    def __init__(self, scores: np.ndarray) -> None:
        self._scores = scores

    def top(self, count: int) -> list[Neighbour]:
        # The count-th best of a sample is a bar that at least as many rows of the whole clear.
        sample = np.sort(self._scores[::_SAMPLE_EVERY])
        bar = sample[-count] if count < len(sample) else -np.inf
        return self._best(np.flatnonzero(self._scores >= bar), count)

    def among(self, vector_ids: QuerySet[Any], count: int) -> list[Neighbour]:
        ids = np.fromiter(vector_ids.iterator(), dtype=np.int64)
        return self._best(np.sort(ids[ids < len(self._scores)]), count)

    def _best(self, ids: np.ndarray, count: int) -> list[Neighbour]:
        ids = ids[self._scores[ids] != 0]  # A row of zeros is a vector not copied yet, or none.
        ids = ids[np.argsort(-self._scores[ids], kind="stable")[:count]]
        return list(map(Neighbour, (1 - self._scores[ids].astype(float)).tolist(), ids.tolist()))


class ExactIndex(VectorIndex):
    def ranking(self, query: np.ndarray) -> Ranking:
        return _Scores(SharedMatrix().current() @ query)

    def stored(self, vectors: Sequence[Vector]) -> None:
        """Nothing: workers may be on other machines, so readers fetch what is new."""

    def tidy(self) -> None:
        """Nothing, for the same reason."""

    def build(self) -> None:
        SharedMatrix().rebuild()
