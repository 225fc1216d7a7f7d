"""The space in which sounds that sound alike lie close together."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from classifier.models import archive
from classifier.models.kernel import Scaling

SPACE_FILE = "similarity.npz"
DIMENSIONS = 128
_AWAY = 0.2
TIMBRE_SHARE = 0.25
"""Of the similarity of two sounds that both have an embedding. The rest is the embeddings'."""


@dataclass(frozen=True)
class Space:
    """A fixed projection of the default features, so that no stored vector ever goes stale."""

    features: str
    scaling: Scaling
    projection: np.ndarray
    id: str = ""

    def embed(self, features: np.ndarray) -> np.ndarray:
        """Unit vectors. The distance between two is 1 minus their dot product."""
        return unit(self.scaling(features) @ self.projection)

    def to_bytes(self) -> bytes:
        arrays = {"projection": self.projection, **self.scaling.arrays()}
        return archive.pack("similarity space", {"features": self.features}, arrays)


@cache
def load_space() -> Space:
    data = archive.read_file(archive.SHIPPED, SPACE_FILE)
    stored = archive.unpack("similarity space", data)
    scaling, projection = Scaling.from_arrays(stored.arrays), stored.arrays["projection"]
    return Space(stored.manifest["features"], scaling, projection, archive.fingerprint(data))


def unit(vectors: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(length, 1e-12)).astype(np.float32)


def joined(timbre: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """One unit vector. CLAP knows what makes a sound, and the hand-made half how it sounds."""
    halves = [TIMBRE_SHARE**0.5 * timbre, (1 - TIMBRE_SHARE) ** 0.5 * embedding]
    return np.concatenate(halves, axis=-1)


def refined(example: np.ndarray, more: np.ndarray, less: np.ndarray) -> np.ndarray:
    """Rocchio's feedback: the mean of the example and the liked, moved away from the disliked."""
    query = unit(np.vstack([example, more]).mean(axis=0))
    if not len(less):
        return query
    # The step is short, and only in what differs: a disliked neighbour is mostly the query itself.
    disliked = less.mean(axis=0)
    return unit(query - _AWAY * unit(disliked - (disliked @ query) * query))
