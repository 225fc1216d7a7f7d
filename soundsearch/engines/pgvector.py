"""Vectors in PostgreSQL. `soundsearch_vectors` makes the table, and no migration does, so that a
site without the extension never needs it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from django.db import connections, transaction
from django.utils.translation import gettext as _

from classifier.encoder.embeddings import ROW_LENGTH, Embeddings, query_row
from classifier.models.similarity import DIMENSIONS, TIMBRE_SHARE, load_space
from soundsearch.conf import options
from soundsearch.engines import schema
from soundsearch.engines.base import (
    Pending,
    Ranked,
    Searcher,
    Unavailable,
    VectorIndex,
    VectorQuery,
    most_similar,
)
from soundsearch.engines.conditions import Condition, Flag, Not, Scored, all_of
from soundsearch.models import HALVES, Vector, atomic, database, unpacked
from soundsearch.models.analysis import embeddings, packed_embeddings
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list

TABLE = "soundsearch_pgvector"
# The column `embedding` is from format 1, and holds the timbre.
_TIMBRE, _ENCODED = "embedding", "encoded"
_ITEM = "coalesce(v.entry_id, -v.moment_id)"
_OF_ITEMS = "entry_id = ANY(%(sounds)s::bigint[]) OR moment_id = ANY(%(moments)s::bigint[])"
_JOINED = f"{TABLE} c JOIN soundsearch_vector v USING (id)"

FEW, MOST = 2000, 10_000
"""It scans exactly up to 2,000 matches, or up to 10,000 if HNSW finds too few."""
WIDTHS = (200, 1000, 3000)
"""How many neighbours to take from HNSW, in turn, until enough of them match."""
_SOME_PAGES = 100
_BATCH = 2000
_MAX_EFFORT = 1000


class Pgvector(VectorIndex):
    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._exists = searcher, cache(_exists)
        self._graphs: dict[tuple[str, str], tuple[int, Scored]] = {}
        """By column and query, since a description asks for the same neighbours several times."""

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Pending[Ranked]:
        if not self._exists():
            raise Unavailable(_("The site has not run `soundsearch_vectors` to set up pgvector."))
        embedded, parts = Flag(schema.HAS_EMBEDDING), []
        if query.embedding is not None:
            parts.append(self._candidates(all_of(condition, embedded), _ENCODED, query, count))
            condition = all_of(condition, Not(embedded))
        if query.timbre is not None:
            timbred = all_of(condition, Flag(schema.HAS_TIMBRE))
            parts.append(self._candidates(timbred, _TIMBRE, query, count))

        def result() -> Ranked:
            found = Ranked.union([part.result() for part in parts])
            return most_similar(self._scored(found, query), query, count)

        return Pending(result)

    def embeddings(self, items: Scored) -> Embeddings:
        ids = items.ids.tolist()
        rows = _run(
            f"SELECT {_ITEM}, embedding FROM soundsearch_vector v "
            f"WHERE embedding_space = %(space)s AND ({_OF_ITEMS})",
            {"space": identity().space or "none", **_item_lists(ids)},
        )
        stored, [blank] = dict(rows), packed_embeddings(Embeddings.blank(1))
        return embeddings(stored.get(pk, blank) for pk in ids)

    def _candidates(
        self, condition: Condition, column: str, query: VectorQuery, count: int
    ) -> Pending[Ranked]:
        def listed(condition: Condition, count: int) -> Pending[Ranked]:
            return self._searcher.top(condition, (), count)

        def in_graph(width: int) -> Pending[Ranked]:
            near = self._neighbours(column, query, width)
            return listed(all_of(near, condition), len(near))

        least = count + count // 4
        widths = [max(WIDTHS[0], least), *(width for width in WIDTHS[1:] if width > least)]
        first, matches = in_graph(widths[0]), self._searcher.size(condition, MOST + 1)
        # A list must be filled to its last page, but the candidates for scoring need not be.
        enough = count if query.least == -np.inf else min(count, _SOME_PAGES)
        enough = 0 if query.is_optional else enough

        def result() -> Ranked:
            found, size = first.result(), matches.result()
            if size <= FEW:
                return found if len(found) == size else listed(condition, size).result()
            for width in widths[1:]:
                found = in_graph(width).result() if len(found) < enough else found
            if len(found) >= enough:
                return found
            # With a few pages from the graph, other matches only need to fill the list.
            is_filler = len(found) >= _SOME_PAGES and size > MOST
            return Ranked.union(
                [found, listed(condition, count if is_filler else max(MOST, count)).result()]
            )

        return Pending(result)

    def _neighbours(self, column: str, query: VectorQuery, width: int) -> Scored:
        key = column, str(_literals(query))
        if key not in self._graphs or self._graphs[key][0] < width:
            self._graphs[key] = width, _neighbours(column, query, width)
        return self._graphs[key][1]

    def _scored(self, found: Ranked, query: VectorQuery) -> Ranked:
        known: dict[int, float] = {}
        for column in (_TIMBRE, _ENCODED):
            if graph := self._graphs.get((column, str(_literals(query)))):
                known.update(zip(graph[1].ids.tolist(), graph[1].scores.tolist(), strict=True))
        ids = found.items.ids.tolist()
        if unknown := [pk for pk in ids if pk not in known]:
            sql = f"SELECT {_ITEM}, {_score(query)} FROM {_JOINED} WHERE {_OF_ITEMS}"
            known.update(_run(sql, {**_item_lists(unknown), **_literals(query)}))
        scores = np.array([known.get(pk) or 0.0 for pk in ids])
        return Ranked.of(found.items.with_scores(scores), found.entries)


def _score(query: VectorQuery) -> str:
    timbre, encoded = (f"-(c.{name} <#> %({name})s::vector)" for name in (_TIMBRE, _ENCODED))
    both = f"coalesce({TIMBRE_SHARE} * {timbre} + {1 - TIMBRE_SHARE} * {encoded}, {timbre})"
    return timbre if query.embedding is None else encoded if query.timbre is None else both


def _item_lists(item_ids: list[int]) -> dict[str, Any]:
    return {
        "sounds": id_list(pk for pk in item_ids if pk > 0).params[0],
        "moments": id_list(-pk for pk in item_ids if pk < 0).params[0],
    }


def _neighbours(column: str, query: VectorQuery, count: int) -> Scored:
    """The nearest in one column's HNSW graph, with their scores by the whole query."""
    with atomic():
        _run(
            "SELECT set_config('hnsw.ef_search', %s, true), "
            "set_config('hnsw.iterative_scan', 'relaxed_order', true), "
            "set_config('hnsw.max_scan_tuples', %s, true)",
            [str(min(count, _MAX_EFFORT)), str(10 * count)],
        )
        rows = _run(
            f"SELECT {_ITEM}, coalesce(score, 0) FROM (SELECT id, {_score(query)} AS score "
            f"FROM {TABLE} c ORDER BY {column} <#> %({column})s::vector LIMIT %(count)s) near "
            "JOIN soundsearch_vector v USING (id)",
            {"count": count, **_literals(query)},
        )
        # This undoes the settings, which would otherwise last to the end of the host's transaction.
        transaction.set_rollback(True, using=database())
    return Scored(np.array([row[0] for row in rows], np.int64), np.array([row[1] for row in rows]))


def _literals(query: VectorQuery) -> dict[str, str]:
    literals = {} if query.timbre is None else {_TIMBRE: str(query.timbre.tolist())}
    if query.embedding is not None:
        literals[_ENCODED] = str(query_row(query.embedding, less_hubness=query.is_words))
    return literals


def stored(vectors: Sequence[Vector]) -> None:
    """Call inside the transaction that saves these rows."""
    if vectors and options().VECTOR_BACKEND == "pgvector" and _exists():
        _write(vectors)


def tidy() -> None:
    """Drop deleted and outdated vectors, and copy any that were stored while this was off."""
    if options().VECTOR_BACKEND != "pgvector" or not _exists():
        return
    _run(
        f"DELETE FROM {TABLE} c "
        "WHERE NOT EXISTS (SELECT FROM soundsearch_vector WHERE id = c.id AND space = %s)",
        [load_space().id],
    )
    missing = _run(
        f"SELECT v.id FROM soundsearch_vector v LEFT JOIN {TABLE} c USING (id) WHERE v.space = %s "
        f"AND (c.stored_at IS DISTINCT FROM v.stored_at OR ({_ENCODED} IS NULL) = "
        "(v.embedding_space = %s)) ORDER BY v.id",
        [load_space().id, identity().space or "none"],
    )
    for start in range(0, len(missing), _BATCH):
        ids = [pk for (pk,) in missing[start : start + _BATCH]]
        _write(list(Vector.objects.using(database()).filter(pk__in=ids)))


def build() -> None:
    _run("CREATE EXTENSION IF NOT EXISTS vector")
    _run(
        f"CREATE TABLE IF NOT EXISTS {TABLE} (id bigint PRIMARY KEY, "
        f"stored_at timestamptz NOT NULL, {_TIMBRE} vector({DIMENSIONS}) NOT NULL, "
        f"{_ENCODED} vector({ROW_LENGTH}))"
    )
    tidy()
    for name, column in (("hnsw", _TIMBRE), ("encoded", _ENCODED)):
        _run(
            f"CREATE INDEX IF NOT EXISTS {TABLE}_{name} ON {TABLE} "
            f"USING hnsw ({column} vector_ip_ops)"
        )
    _run(f"ANALYZE {TABLE}")


def _write(vectors: Sequence[Vector]) -> None:
    space = identity().space or None
    _run(
        f"INSERT INTO {TABLE} (id, stored_at, {_TIMBRE}, {_ENCODED}) "
        "SELECT id, stored_at, timbre::vector, encoded::vector FROM "
        "unnest(%s::bigint[], %s::timestamptz[], %s::text[], %s::text[]) "
        "AS t(id, stored_at, timbre, encoded) ON CONFLICT (id) DO UPDATE SET "
        + ", ".join(f"{name} = EXCLUDED.{name}" for name in ("stored_at", _TIMBRE, _ENCODED)),
        [
            [vector.pk for vector in vectors],
            [vector.stored_at for vector in vectors],
            [str(unpacked(vector.data).tolist()) for vector in vectors],
            [
                str(unpacked(v.embedding, HALVES).tolist()) if v.embedding_space == space else None
                for v in vectors
            ],
        ],
    )


def _exists() -> bool:
    return _run("SELECT to_regclass(%s)", [TABLE]) != [(None,)]


def _run(sql: str, parameters: Any = ()) -> list[tuple[Any, ...]]:
    with connections[database()].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []
