"""Vectors in PostgreSQL. `soundsearch_vectors` makes the table, and no migration does, so that a
site without the extension never needs it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
from django.db import connections, transaction
from django.utils.translation import gettext as _

from classifier.models.similarity import DIMENSIONS, TIMBRE_SHARE, load_space
from soundsearch.conf import options
from soundsearch.engines import schema
from soundsearch.engines.base import Searcher, Unavailable, VectorIndex, VectorQuery
from soundsearch.engines.conditions import Condition, Flag, Not, Scored, all_of
from soundsearch.models import HALVES, Vector, atomic, database, packed, unpacked
from soundsearch.models.analysis import places
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list

TABLE = "soundsearch_pgvector"
# The column `embedding` is from format 1, and holds the timbre. `encoded` ends in the hubness.
_TIMBRE, _ENCODED = "embedding", "encoded"
_ITEM = "coalesce(v.entry_id, -v.moment_id)"
_OF_ITEMS = "entry_id = ANY(%(sounds)s::bigint[]) OR moment_id = ANY(%(moments)s::bigint[])"
_JOINED = f"{TABLE} c JOIN soundsearch_vector v USING (id)"

FEW, MOST = 2000, 10_000
"""So few matches are compared directly, and so many if the graph's nearest do not fill a page."""
WIDTHS = (200, 1000, 3000)
_PAGES = 100
_BATCH = 2000
_MAX_EFFORT = 1000


class Pgvector(VectorIndex):
    """A description asks for one vector's nearest under several conditions, so it keeps answers."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._neighbours, self._exists = cache(_neighbours), cache(_exists)
        self._scores: dict[VectorQuery, dict[int, float]] = defaultdict(dict)

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Scored:
        if not self._exists():
            raise Unavailable(_("The site has not run `soundsearch_vectors` to set up pgvector."))
        embedded, parts = Flag(schema.HAS_EMBEDDING), []
        if query.embedding is not None:
            parts.append(self._candidates(all_of(condition, embedded), _ENCODED, query, count))
            condition = all_of(condition, Not(embedded))
        if query.timbre is not None:
            timbred = all_of(condition, Flag(schema.HAS_TIMBRE))
            parts.append(self._candidates(timbred, _TIMBRE, query, count))
        found = reduce(Scored.__or__, parts)
        return found.with_scores(self._scored(found, query)).best(count)

    def places(self, items: Scored) -> np.ndarray:
        ids = items.ids.tolist()
        rows = _run(
            f"SELECT {_ITEM}, embedding FROM soundsearch_vector v "
            f"WHERE embedding_space = %(space)s AND ({_OF_ITEMS})",
            {"space": identity().space or "none", **_item_lists(ids)},
        )
        stored, nothing = dict(rows), packed(np.zeros(DIMENSIONS + 1), HALVES)
        return places(stored.get(pk, nothing) for pk in ids)

    def _scored(self, items: Scored, query: VectorQuery) -> np.ndarray:
        known, ids = self._scores[query], items.ids.tolist()
        if unknown := [pk for pk in ids if pk not in known]:
            known |= _scores(unknown, query)
        return np.array([known.get(pk) or 0.0 for pk in ids])

    def _candidates(
        self, condition: Condition, column: str, query: VectorQuery, count: int
    ) -> Scored:
        def listed(condition: Condition, count: int) -> Scored:
            return self._searcher.top(condition, (), count).items

        direct, needed = max(FEW, count), count + count // 4
        for width in [w for w in WIDTHS if w >= needed] or [needed]:
            if not self._searcher.has_more(condition, direct):
                return listed(condition, direct)
            near = self._neighbours(column, query, width)
            if len(found := listed(all_of(near, condition), len(near))) >= count:
                return found
            direct = max(MOST, count)
        # With a few pages from the graph, other matches only need to fill the list.
        return found | listed(condition, count if len(found) >= _PAGES else direct)


def _scores(item_ids: list[int], query: VectorQuery) -> dict[int, float]:
    timbre = f"-(c.{_TIMBRE} <#> %(timbre)s::vector)"
    encoded = f"-(c.{_ENCODED} <#> %(encoded)s::vector)"
    both = f"coalesce({TIMBRE_SHARE} * {timbre} + {1 - TIMBRE_SHARE} * {encoded}, {timbre})"
    score = timbre if query.embedding is None else encoded if query.timbre is None else both
    sql = f"SELECT {_ITEM}, {score} FROM {_JOINED} WHERE {_OF_ITEMS}"
    return dict(_run(sql, {**_item_lists(item_ids), **_literals(query)}))


def _item_lists(item_ids: list[int]) -> dict[str, Any]:
    return {
        "sounds": id_list(pk for pk in item_ids if pk > 0).params[0],
        "moments": id_list(-pk for pk in item_ids if pk < 0).params[0],
    }


def _neighbours(column: str, query: VectorQuery, count: int) -> Scored:
    """The nearest in one column's graph."""
    literal = _literals(query)["timbre" if column == _TIMBRE else "encoded"]
    with atomic():
        _run(
            "SELECT set_config('hnsw.ef_search', %s, true), "
            "set_config('hnsw.iterative_scan', 'relaxed_order', true), "
            "set_config('hnsw.max_scan_tuples', %s, true)",
            [str(min(count, _MAX_EFFORT)), str(10 * count)],
        )
        near = f"SELECT id FROM {TABLE} ORDER BY {column} <#> %s::vector LIMIT %s"
        sql = f"SELECT {_ITEM} FROM soundsearch_vector v WHERE id = ANY(ARRAY({near}))"
        ids = [pk for (pk,) in _run(sql, [literal, count])]
        # This undoes the settings, which would otherwise last to the end of the host's transaction.
        transaction.set_rollback(True, using=database())
    return Scored(np.array(sorted(ids), np.int64), np.zeros(len(ids)))


def _literals(query: VectorQuery) -> dict[str, str]:
    literals = {} if query.timbre is None else {"timbre": str(query.timbre.tolist())}
    if query.embedding is not None:
        literals["encoded"] = str([*query.embedding.tolist(), -query.hubness])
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
        f"{_ENCODED} vector({DIMENSIONS + 1}))"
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
