"""Approximate search in PostgreSQL. `soundsearch_vectors` makes the table, and no migration does,
so that a site without the extension never needs it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.core.exceptions import ImproperlyConfigured
from django.db import connections, transaction

from classifier.models.similarity import DIMENSIONS, load_space
from soundsearch.backends.vectors.base import Neighbour, Ranking, VectorIndex, current_vectors
from soundsearch.models import Vector, atomic, database, unpacked

TABLE = "soundsearch_pgvector"
_BATCH = 2000
_MIN_EFFORT, _MAX_EFFORT = 200, 1000


def _run(sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connections[database()].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def _literal(vector: np.ndarray) -> str:
    return str(vector.tolist())


def _exists() -> bool:
    return _run("SELECT to_regclass(%s)", [TABLE]) != [(None,)]


class _Graph(Ranking):
    widths = (200, 1000)

    def __init__(self, query: np.ndarray) -> None:
        self._query = _literal(query)

    def top(self, count: int) -> list[int]:
        with atomic():
            _run(
                "SELECT set_config('hnsw.ef_search', %s, true), "
                "set_config('hnsw.iterative_scan', 'relaxed_order', true), "
                "set_config('hnsw.max_scan_tuples', %s, true)",
                [str(min(max(count, _MIN_EFFORT), _MAX_EFFORT)), str(10 * count)],
            )
            rows = _run(
                f"SELECT embedding <#> %s::vector, id FROM {TABLE} ORDER BY 1 LIMIT %s",
                [self._query, count],
            )
            # Undoes the settings, which would otherwise last to the end of the host's transaction.
            transaction.set_rollback(True, using=database())
        return [pk for _, pk in sorted(rows)]

    def among(self, vector_ids: Sequence[int], count: int) -> list[Neighbour]:
        # The sum keeps the planner from the index, which would filter only after its own cut.
        rows = _run(
            f"SELECT 1 + (embedding <#> %s::vector), id FROM {TABLE} WHERE id = ANY(%s::bigint[]) "
            "ORDER BY 1, 2 LIMIT %s",
            [self._query, list(vector_ids), count],
        )
        return [Neighbour(*row) for row in rows]


class PgvectorIndex(VectorIndex):
    def ranking(self, query: np.ndarray) -> Ranking:
        if not _exists():
            raise ImproperlyConfigured("Run `manage.py soundsearch_vectors` to set up pgvector.")
        return _Graph(query)

    def stored(self, vectors: Sequence[Vector]) -> None:
        if vectors and _exists():
            self._write(vectors)

    def tidy(self) -> None:
        """Drop deleted and outdated vectors, and copy any stored while this back end was off."""
        if not _exists():
            return
        _run(
            f"DELETE FROM {TABLE} c "
            "WHERE NOT EXISTS (SELECT FROM soundsearch_vector WHERE id = c.id AND space = %s)",
            [load_space().id],
        )
        missing = _run(
            f"SELECT v.id FROM soundsearch_vector v LEFT JOIN {TABLE} c USING (id) "
            "WHERE v.space = %s AND c.stored_at IS DISTINCT FROM v.stored_at ORDER BY v.id",
            [load_space().id],
        )
        for start in range(0, len(missing), _BATCH):
            ids = [pk for (pk,) in missing[start : start + _BATCH]]
            self._write(list(current_vectors().filter(pk__in=ids)))

    def build(self) -> None:
        _run("CREATE EXTENSION IF NOT EXISTS vector")
        _run(
            f"CREATE TABLE IF NOT EXISTS {TABLE} (id bigint PRIMARY KEY, "
            f"stored_at timestamptz NOT NULL, embedding vector({DIMENSIONS}) NOT NULL)"
        )
        self.tidy()
        _run(
            f"CREATE INDEX IF NOT EXISTS {TABLE}_hnsw ON {TABLE} "
            "USING hnsw (embedding vector_ip_ops)"
        )
        _run(f"ANALYZE {TABLE}")

    def _write(self, vectors: Sequence[Vector]) -> None:
        _run(
            f"INSERT INTO {TABLE} SELECT id, stored_at, embedding::vector "
            "FROM unnest(%s::bigint[], %s::timestamptz[], %s::text[]) "
            "AS t(id, stored_at, embedding) ON CONFLICT (id) DO UPDATE "
            "SET stored_at = EXCLUDED.stored_at, embedding = EXCLUDED.embedding",
            [
                [vector.pk for vector in vectors],
                [vector.stored_at for vector in vectors],
                [_literal(unpacked(vector.data)) for vector in vectors],
            ],
        )
