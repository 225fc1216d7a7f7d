"""Read the vectors of a few items from the database, which has them at full precision."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from classifier.models.similarity import load_space
from soundsearch.models import Vector, database
from soundsearch.models.analysis import embeddings, timbres
from soundsearch.models.encoder import identity


@dataclass(frozen=True)
class Vectors:
    timbre: np.ndarray
    embedding: np.ndarray
    """Only of the items that have one."""

    @classmethod
    def of(cls, rows: Iterable[tuple[Any, str, Any]]) -> "Vectors":
        """From each item's timbre, the space of its embedding, and that embedding."""
        rows, space = list(rows), identity().space or None
        embedding = embeddings(row[2] for row in rows if row[1] == space).vectors
        return cls(timbres(row[0] for row in rows), embedding)


def vectors_of(item_ids: Iterable[int]) -> Vectors:
    return Vectors.of(_rows(item_ids).values_list("data", "embedding_space", "embedding"))


def _rows(item_ids: Iterable[int]) -> QuerySet[Vector]:
    ids = list(map(int, item_ids))
    chosen = Q(entry__in=[pk for pk in ids if pk > 0]) | Q(moment__in=[-pk for pk in ids if pk < 0])
    return Vector.objects.using(database()).filter(chosen, space=load_space().id)
