"""Exact search with NumPy, over a matrix that all processes of a machine share."""

from collections.abc import Sequence
from functools import cached_property
from math import isqrt

import numpy as np

from soundsearch.backends.vectors.base import Neighbour, Ranking, VectorIndex
from soundsearch.backends.vectors.matrix import SharedMatrix
from soundsearch.models import Vector

_ROWS_AT_ONCE = 4096
_ROUNDING = 1e-5


class _Scores(Ranking):
    widths = (600, 10_000)

    def __init__(self, matrix: np.ndarray, query: np.ndarray) -> None:
        self._matrix, self._query = matrix, query

    @cached_property
    def _all(self) -> np.ndarray:
        return self._matrix @ self._query

    def top(self, count: int) -> list[int]:
        # The count-th best of a sample is a bar that at least as many rows of the whole clear.
        sample = self._all[:: max(isqrt(len(self._all) // count), 1)]
        ids = np.flatnonzero(self._all >= _nth_best(sample, count) - _ROUNDING)
        ids = ids[self._all[ids] >= _nth_best(self._all[ids], count) - _ROUNDING]
        return self._best(ids, count)[0]

    def among(self, vector_ids: Sequence[int], count: int) -> list[Neighbour]:
        ids = np.sort(np.array(vector_ids, dtype=np.int64))
        nearest, distances = self._best(ids[ids < len(self._matrix)], count)
        return list(map(Neighbour, distances, nearest))

    def _best(self, ids: np.ndarray, count: int) -> tuple[list[int], list[float]]:
        # Unlike BLAS, einsum rounds a row alike wherever it stands, so all pages agree on ties.
        parts = np.array_split(ids, len(ids) // _ROWS_AT_ONCE + 1)
        scores = np.concatenate([np.einsum("ij,j", self._matrix[p], self._query) for p in parts])
        held = np.flatnonzero(scores)  # A row of zeros is a vector not copied yet, or none.
        order = held[np.argsort(-scores[held], kind="stable")[:count]]
        return ids[order].tolist(), (1 - scores[order].astype(float)).tolist()


def _nth_best(scores: np.ndarray, n: int) -> float:
    return float(np.partition(scores, -n)[-n]) if n <= len(scores) else -np.inf


class ExactIndex(VectorIndex):
    def ranking(self, query: np.ndarray) -> Ranking:
        return _Scores(SharedMatrix().current(), query)

    def stored(self, vectors: Sequence[Vector]) -> None:
        """Nothing: workers may be on other machines, so readers fetch what is new."""

    def tidy(self) -> None:
        """Nothing, for the same reason."""

    def build(self) -> None:
        SharedMatrix().rebuild()
