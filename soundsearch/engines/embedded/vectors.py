"""Nearest neighbours among the vectors of a table."""

import numpy as np

from classifier.models.similarity import DIMENSIONS, TIMBRE_SHARE
from soundsearch.engines import schema
from soundsearch.engines.base import VectorIndex, VectorQuery
from soundsearch.engines.conditions import EVERYTHING, NOTHING, Condition, Flag, Not, Scored, all_of
from soundsearch.engines.embedded import cells
from soundsearch.engines.embedded.searcher import EmbeddedSearcher
from soundsearch.engines.embedded.table import SPACES


class EmbeddedVectors(VectorIndex):
    def __init__(self, searcher: EmbeddedSearcher) -> None:
        self._table, self._matcher = searcher.table, searcher.matcher

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Scored:
        embedded, parts = Flag(schema.HAS_EMBEDDING), []
        if query.embedding is not None:
            parts.append(self._candidates(condition, "embedding", query))
            condition = NOTHING if self._table.is_all_embedded else all_of(condition, Not(embedded))
        if query.timbre is not None:
            parts.append(self._candidates(condition, "timbre", query))
        rows = np.concatenate(parts)
        return Scored(self._table[schema.ID][rows], self._scores(rows, query), rows).best(count)

    def places(self, items: Scored) -> np.ndarray:
        rows = self._matcher.rows_of(items)
        places = np.empty((len(rows), DIMENSIONS + 1), np.float32)
        np.divide(
            self._table["embedding"].take(rows, axis=0), np.float32(cells.SCALE), places[:, :-1]
        )
        places[:, -1] = self._table["hubness"].take(rows)
        return places

    def _candidates(self, condition: Condition, space: str, query: VectorQuery) -> np.ndarray:
        table, centres = self._table, self._table.centres[space]
        scores, has_vector = centres @ getattr(query, space), table[SPACES[space]]
        if len(centres) and query.hubness:
            scores -= query.hubness * table.embedding_cells().hubness
        if len(centres) and condition == EVERYTHING and space == "embedding":
            lists = table.embedding_cells()
            later = np.arange(lists.covered, len(has_vector))
            rows = np.concatenate([lists.best(scores, cells.SCANNED), later])
            return rows[table.alive_items.take(rows) & has_vector.take(rows)]
        rows = self._matcher.rows(condition)
        if not (is_held := has_vector.take(rows)).all():
            rows = rows[is_held]
        if len(rows) <= cells.SCANNED or not len(centres):
            return rows
        return cells.in_best_cells(rows, table[f"{space}_cell"], scores, cells.SCANNED)

    def _scores(self, rows: np.ndarray, query: VectorQuery) -> np.ndarray:
        table = self._table
        if query.embedding is None:
            assert query.timbre is not None
            return cells.dot(table["timbre"], rows, query.timbre)
        scores = cells.dot(table["embedding"], rows, query.embedding)
        if query.timbre is not None:
            timbre = cells.dot(table["timbre"], rows, query.timbre)
            both = TIMBRE_SHARE * timbre + (1 - TIMBRE_SHARE) * scores
            scores = np.where(table[schema.HAS_EMBEDDING][rows], both, timbre)
        return scores - query.hubness * table["hubness"][rows]
