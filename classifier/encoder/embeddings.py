"""Sounds in the encoder's space. Only this module knows how they are laid out in a stored row."""

from dataclasses import dataclass

import numpy as np

from classifier.models.similarity import DIMENSIONS

ROW_LENGTH = DIMENSIONS + 1


@dataclass(frozen=True)
class Embeddings:
    """Of one sound, or of many with a row for each. A sound that has none gets zeros."""

    vectors: np.ndarray
    hubness: np.ndarray
    """How near each sound is to any words. See `EmbeddingSpace.embed`."""

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Embeddings":
        return cls(rows[..., :-1], rows[..., -1])

    @classmethod
    def blank(cls, count: int) -> "Embeddings":
        return cls.from_rows(np.zeros((count, ROW_LENGTH), np.float32))

    def rows(self) -> np.ndarray:
        """As the database, pgvector and an export hold them."""
        return np.concatenate([self.vectors, self.hubness[..., None]], axis=-1)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, chosen: np.ndarray) -> "Embeddings":
        return Embeddings(self.vectors[chosen], self.hubness[chosen])

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        # Unlike BLAS, einsum rounds a row alike wherever it stands, so all pages agree on ties.
        return np.einsum("ij,j", self.vectors, vector.astype(self.vectors.dtype))

    def similarities(self, vector: np.ndarray) -> np.ndarray:
        """With the embedding of some words. A good match has about 0."""
        return self.cosines(vector) - self.hubness


def query_row(vector: np.ndarray, *, less_hubness: bool = True) -> list[float]:
    """Its dot product with a stored row is their similarity, or else their plain cosine."""
    return [*vector.tolist(), -float(less_hubness)]
