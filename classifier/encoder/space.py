"""A compact copy of CLAP's space, in which search compares sounds with words and each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.encoder.folders import Encoder
from classifier.models import archive
from classifier.models.similarity import DIMENSIONS, unit

SPACE_FILE = "space.npz"
_SHARPNESS = 25


@dataclass(frozen=True)
class EmbeddingSpace:
    features: str
    projection: np.ndarray
    tags: tuple[str, ...]
    """The 1,000 commonest tags of a sample of Freesound."""
    tag_vectors: np.ndarray
    id: str = ""

    def project(self, rows: np.ndarray) -> np.ndarray:
        """From texts' embeddings, or from sounds' features, which end in theirs."""
        return unit(rows[..., -len(self.projection) :] @ self.projection)

    def embed(self, features: np.ndarray) -> Embeddings:
        """Sounds' vectors, with their hubness: a soft maximum of their cosines with the tags.

        Some sounds are near every text. With hubness subtracted, one cut-off serves all queries.
        """
        vectors = self.project(features)
        nearness = np.exp(_SHARPNESS * vectors @ self.tag_vectors.T).sum(axis=-1)
        return Embeddings(vectors, np.log(nearness) / _SHARPNESS)

    def to_bytes(self) -> bytes:
        arrays = {"projection": self.projection, "tag_vectors": self.tag_vectors}
        halves = {name: array.astype(np.float16) for name, array in arrays.items()}
        manifest = {"features": self.features, "tags": self.tags}
        return archive.pack("embedding space", manifest, halves)


def fit_embedding_space(features: str, tags: Sequence[str], texts: np.ndarray) -> EmbeddingSpace:
    """Keep the directions that hold most of the tags' embeddings, `texts`."""
    directions = np.linalg.eigh(texts.T @ texts)[1][:, ::-1][:, :DIMENSIONS]
    projection = np.pad(directions, ((0, 0), (0, DIMENSIONS - directions.shape[1])))
    return EmbeddingSpace(features, projection, tuple(tags), unit(texts @ projection))


def space_of(encoder: Encoder) -> EmbeddingSpace:
    """The shipped space for the default encoder. Another gets its own when it is converted."""
    shipped = load_embedding_space()
    return shipped if shipped.features == encoder.key else load_embedding_space(encoder.folder)


@cache
def load_embedding_space(folder: Path = archive.SHIPPED_CLAP) -> EmbeddingSpace:
    data = archive.read_file(folder, SPACE_FILE)
    stored = archive.unpack("embedding space", data)
    projection, vectors = (stored.arrays[n].astype("f4") for n in ("projection", "tag_vectors"))
    features, tags = stored.manifest["features"], tuple(stored.manifest["tags"])
    return EmbeddingSpace(features, projection, tags, vectors, archive.fingerprint(data))
