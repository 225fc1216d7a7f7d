"""Nearest neighbours among the vectors of a table."""

import numpy as np

from classifier.models.similarity import TIMBRE_SHARE
from soundsearch.engines import schema
from soundsearch.engines.base import VectorIndex, VectorQuery
from soundsearch.engines.conditions import Condition, Flag, Not, Scored, all_of
from soundsearch.engines.embedded import cells
from soundsearch.engines.embedded.searcher import EmbeddedSearcher

_HUBNESS_SAMPLE = 50_000


class EmbeddedVectors(VectorIndex):
    def __init__(self, searcher: EmbeddedSearcher) -> None:
        self._table, self._matcher = searcher.table, searcher.matcher

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Scored:
        embedded, timbred = Flag(schema.HAS_EMBEDDING), Flag(schema.HAS_TIMBRE)
        parts = []
        if query.embedding is not None:
            parts.append(self._candidates(all_of(condition, embedded), "embedding", query))
            condition = all_of(condition, Not(embedded))
        if query.timbre is not None:
            parts.append(self._candidates(all_of(condition, timbred), "timbre", query))
        rows = np.concatenate(parts)
        found = Scored(self._table[schema.ID][rows], self._scores(rows, query), rows)
        if len(rows) <= count:
            return found
        # Ties at the cut are all kept, so that the caller's order decides between them.
        return found[found.scores >= np.partition(found.scores, -count)[-count]]

    def scores(self, items: Scored, query: VectorQuery) -> np.ndarray:
        return self._scores(self._matcher.rows_of(items), query)

    def _candidates(self, condition: Condition, space: str, query: VectorQuery) -> np.ndarray:
        rows, centres = self._matcher.rows(condition), self._table.centres[space]
        if len(rows) <= cells.SCANNED or not len(centres):
            return rows
        own, scores = self._table[f"{space}_cell"], centres @ getattr(query, space)
        if query.hubness:
            some = rows[:: len(rows) // _HUBNESS_SAMPLE + 1]
            sums = np.bincount(own[some], self._table["hubness"][some], len(centres))
            sizes = np.bincount(own[some], minlength=len(centres))
            # A cell with no row in the sample gets the mean.
            scores -= query.hubness * (sums + sums.sum() / len(some)) / (sizes + 1)
        return cells.in_best_cells(rows, own, scores, cells.SCANNED)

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
