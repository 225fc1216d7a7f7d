"""An inverted file (IVF): k-means clusters the vectors, and a search reads the nearest clusters."""

from dataclasses import dataclass

import numpy as np

from soundsearch.engines.embedded.columns import mask_of

SCALE = 32767
"""Vectors are kept as 16-bit integers, which NumPy widens far faster than 16-bit floats."""
EXACT, SCANNED = 16_000, 8000
"""A search scans exactly up to 16,000 matches. Of more, it reads at least 8,000 of the nearest."""

_CLUSTERS, _TRAINING_ROWS, _ROUNDS = 1024, 40_000, 8
_BLOCK = 4096


@dataclass(frozen=True)
class Lists:
    """The rows of each cluster."""

    rows: np.ndarray
    bounds: np.ndarray
    hubness: np.ndarray
    """Each cluster's mean."""
    covered: int
    """Rows from this one on came later, and are in no list."""

    @classmethod
    def of(
        cls, rows: np.ndarray, clusters: np.ndarray, hubness: np.ndarray, count: int, covered: int
    ) -> "Lists":
        own = clusters[rows]
        sizes = np.bincount(own, minlength=count)
        means = np.bincount(own, hubness[rows], count) / np.maximum(sizes, 1)
        listed = rows[own.argsort(kind="stable")].astype(np.int32)
        return cls(listed, np.concatenate([[0], np.cumsum(sizes)]), means, covered)

    def nearest(self, scores: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
        """At least `count` of the mask's rows. It gives none if the best clusters have too few."""
        order, parts = np.argsort(-scores).tolist(), []
        for cluster in order[: len(order) // 8 + 1]:
            own = self.rows[self.bounds[cluster] : self.bounds[cluster + 1]]
            parts.append(own[mask.take(own)])
            if (count := count - len(parts[-1])) <= 0:
                return np.concatenate([*parts, np.flatnonzero(mask[self.covered :]) + self.covered])
        return self.rows[:0]


def quantised(vectors: np.ndarray) -> np.ndarray:
    return np.round(np.clip(vectors, -1, 1) * SCALE).astype(np.int16)


def fit_centres(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0)
    points = vectors[np.sort(random.permutation(rows)[:_TRAINING_ROWS])].astype(np.float32) / SCALE
    centres = random.permutation(points)[:_CLUSTERS]
    for _ in range(_ROUNDS):
        clusters = nearest_centres(points, centres)
        order = clusters.argsort()
        used, starts = np.unique(clusters[order], return_index=True)
        sums = np.add.reduceat(points[order], starts)
        centres[used] = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return centres


def nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    clusters = np.zeros(len(vectors), np.int16)
    for start in range(0, len(vectors) if len(centres) else 0, _BLOCK):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        clusters[start : start + _BLOCK] = (block @ centres.T).argmax(axis=1)
    return clusters


def in_best_clusters(
    rows: np.ndarray, clusters: np.ndarray, scores: np.ndarray, count: int
) -> np.ndarray:
    """About `count` of the rows: those in the clusters with the highest scores."""
    own, step = clusters.take(rows), max(len(rows) // count, 1)
    order = np.argsort(-scores)
    sizes = step * np.bincount(own[::step], minlength=len(scores))[order]
    is_read = mask_of(len(scores), order[: np.searchsorted(np.cumsum(sizes), count) + 1])
    return rows.take(is_read.take(own).nonzero()[0])


def dot(vectors: np.ndarray, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    scores, query = np.empty(len(rows), np.float32), (query / SCALE).astype(np.float32)
    for start in range(0, len(rows), _BLOCK // 8):
        block = vectors.take(rows[start : start + _BLOCK // 8], axis=0).astype(np.float32)
        # Unlike BLAS, einsum rounds a row alike wherever it stands, so all pages agree on ties.
        np.einsum("ij,j", block, query, out=scores[start : start + len(block)])
    return scores
