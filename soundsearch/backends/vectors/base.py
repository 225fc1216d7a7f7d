import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from classifier.models.similarity import load_space
from soundsearch.models import Vector, database

# A JSON list as a table: its source, its values, and what keeps it in order.
_LISTS = {
    "sqlite": ("json_each(%s) candidate", "candidate.value", ""),
    "postgresql": (
        "json_array_elements_text(%s::json) WITH ORDINALITY candidate (value, place)",
        "candidate.value::bigint",
        "ORDER BY candidate.place",
    ),
}


class Neighbour(NamedTuple):
    distance: float
    vector_id: int


class Ranking(ABC):
    """All vectors, by their distance from one query. Ties go to the lower id."""

    widths: Sequence[int]
    """How many of the nearest to try, in turn, before ranking the filter's own rows."""

    def within(self, pools: Sequence[QuerySet[Any]], count: int) -> list[Neighbour]:
        """The nearest rows of the pools: querysets, already filtered to those with a `vector`.

        The copy knows nothing of filters or visibility, so its candidates are checked in SQL.
        """
        needed = 3.0 * count
        for width in self.widths if needed <= self.widths[-1] else [3 * count]:
            if width >= needed:
                passed = _first_in(pools, self.top(width), count)
                if len(passed) == count:
                    return self.among(passed, count)
                needed = count * width / (len(passed) + 1)
        ids = [pk for pool in pools for pk in pool.values_list("vector", flat=True)]
        return self.among(ids, count)

    @abstractmethod
    def top(self, count: int) -> list[int]:
        """Ids, nearest first."""

    @abstractmethod
    def among(self, vector_ids: Sequence[int], count: int) -> list[Neighbour]:
        """Exactly."""


def _first_in(pools: Sequence[QuerySet[Any]], candidates: list[int], count: int) -> list[int]:
    """Looks the candidates up one by one, and stops when it has enough.

    Given `vector IN (...)`, SQLite would try every candidate with every match of the words.
    """
    connection, tests, parameters = connections[database()], [], [json.dumps(candidates)]
    table, vector_id, place = _LISTS[connection.vendor]
    for pool in pools:
        with suppress(EmptyResultSet):
            row = pool.filter(vector=RawSQL(vector_id, [])).values("pk")[:1]
            sql, own = row.query.get_compiler(connection=connection).as_sql()
            tests.append(f"({sql}) IS NOT NULL")
            parameters += own
    if not tests:
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {vector_id} FROM {table} WHERE {' OR '.join(tests)} {place} LIMIT {count:d}",
            parameters,
        )
        return [pk for (pk,) in cursor.fetchall()]


class VectorIndex(ABC):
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
