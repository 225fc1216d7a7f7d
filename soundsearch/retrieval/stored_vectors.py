"""Read the vectors of a few items from the database, which has them at full precision."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from classifier.models.similarity import DIMENSIONS, load_space
from soundsearch.models import HALVES, Vector, database, unpacked
from soundsearch.models.encoder import identity


@dataclass(frozen=True)
class Vectors:
    timbre: np.ndarray
    embedding: np.ndarray
    """Only of the items that have one."""

    @classmethod
    def of(cls, rows: Iterable[tuple[bytes, str, bytes]]) -> "Vectors":
        """From each item's timbre, the space of its embedding, and that embedding."""
        rows, space = list(rows), identity().space or None
        timbre = unpacked(b"".join(row[0] for row in rows)).reshape(-1, DIMENSIONS)
        embedding = unpacked(b"".join(row[2] for row in rows if row[1] == space), HALVES)
        return cls(timbre, embedding.reshape(-1, DIMENSIONS + 1)[:, :DIMENSIONS])


def vectors_of(item_ids: Iterable[int]) -> Vectors:
    ids = list(map(int, item_ids))
    chosen = Q(entry__in=[pk for pk in ids if pk > 0]) | Q(moment__in=[-pk for pk in ids if pk < 0])
    rows = Vector.objects.using(database()).filter(chosen, space=load_space().id)
    return Vectors.of(rows.values_list("data", "embedding_space", "embedding"))


def embeddings_of(item_ids: Iterable[int]) -> np.ndarray:
    return vectors_of(item_ids).embedding
