"""The retrieval system of Wan, Liu and Wang (2001), on any features."""

from dataclasses import dataclass

import numpy as np


def normalised(features: np.ndarray) -> np.ndarray:
    """Across the collection, which is why every new sound moves all the others."""
    spread = features.std(axis=0)
    return (features - features.mean(axis=0)) / np.where(spread > 0, spread, 1)


def distances(query: np.ndarray, collection: np.ndarray) -> np.ndarray:
    return np.linalg.norm(collection - query, axis=1)


@dataclass(frozen=True)
class NearestKind:
    """The paper's k-NN. Its k is 2, and a tie goes to the nearer, so the nearest decides."""

    columns: np.ndarray
    points: np.ndarray
    kinds: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, kinds: np.ndarray, groups: np.ndarray) -> "NearestKind":
        """Drop the worst feature again and again, and keep the best and smallest set seen."""
        _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)

        def gaps(column: int) -> np.ndarray:
            return np.square(points[:, column, None] - points[:, column], dtype=np.float32)

        def accuracy(squared: np.ndarray) -> float:
            return float((kind[squared.argmin(axis=1)] == kind) @ (1 / counts[kind]))

        columns = list(range(points.shape[1]))
        total = sum(map(gaps, columns), np.where(groups[:, None] == groups, np.inf, 0).astype("f4"))
        best = (accuracy(total), list(columns))
        while len(columns) > 1:
            score, worst = max((accuracy(total - gaps(column)), column) for column in columns)
            total -= gaps(worst)
            columns.remove(worst)
            if score >= best[0]:
                best = (score, list(columns))
        return cls(np.array(best[1]), points[:, best[1]], kinds)

    def __call__(self, point: np.ndarray) -> str:
        return str(self.kinds[distances(point[self.columns], self.points).argmin()])
