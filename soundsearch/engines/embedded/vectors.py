"""Nearest neighbours among the vectors of a table."""

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.models.similarity import TIMBRE_SHARE
from soundsearch.engines import schema
from soundsearch.engines.base import Pending, Ranked, VectorIndex, VectorQuery, most_similar
from soundsearch.engines.conditions import NOTHING, Condition, Flag, Not, Scored, all_of
from soundsearch.engines.embedded import ivf
from soundsearch.engines.embedded.searcher import EmbeddedSearcher
from soundsearch.engines.embedded.table import SPACES

_SCANNED_FOR_EACH = 6
"""A search for many neighbours reads this many vectors for each."""


class EmbeddedVectors(VectorIndex):
    def __init__(self, searcher: EmbeddedSearcher) -> None:
        self._table, self._matcher = searcher.table, searcher.matcher

    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Pending[Ranked]:
        return Pending(lambda: self._nearest(condition, query, count))

    def embeddings(self, items: Scored) -> Embeddings:
        rows = self._matcher.rows_of(items)
        vectors = self._table["embedding"].take(rows, axis=0) / np.float32(ivf.SCALE)
        return Embeddings(vectors, self._table["hubness"].take(rows))

    def _nearest(self, condition: Condition, query: VectorQuery, count: int) -> Ranked:
        table, scanned, parts = self._table, max(ivf.SCANNED, _SCANNED_FOR_EACH * count), []
        if query.embedding is not None:
            parts.append(self._candidates(condition, "embedding", query, scanned))
            is_embedded = Flag(schema.HAS_EMBEDDING)
            condition = NOTHING if table.is_all_embedded else all_of(condition, Not(is_embedded))
        if query.timbre is not None:
            parts.append(self._candidates(condition, "timbre", query, scanned))
        rows = np.concatenate(parts)
        scores = self._scores(rows, query)
        if len(rows) > count:
            is_near = scores >= np.partition(scores, -count)[-count]
            rows, scores = rows[is_near], scores[is_near]
        return most_similar(table.ranked(rows, scores), query, count)

    def _candidates(
        self, condition: Condition, space: str, query: VectorQuery, scanned: int
    ) -> np.ndarray:
        """The matches in the clusters that are nearest to the query."""
        table, centres = self._table, self._table.centres[space]
        condition = all_of(condition, Flag(SPACES[space]))
        if not len(centres):
            return self._matcher.rows(condition)
        scores = centres @ getattr(query, space)
        if query.is_words:
            scores -= table.lists(space).hubness
        # If most rows match, reading the nearest lists is quicker than listing the matches.
        mask = self._matcher.broad_mask(condition)
        if mask is not None and len(rows := table.lists(space).nearest(scores, mask, scanned)):
            return rows
        if len(rows := self._matcher.rows(condition)) <= max(scanned, ivf.EXACT):
            return rows
        return ivf.in_best_clusters(rows, table[f"{space}_cluster"], scores, scanned)

    def _scores(self, rows: np.ndarray, query: VectorQuery) -> np.ndarray:
        table = self._table
        if query.embedding is None:
            assert query.timbre is not None
            return ivf.dot(table["timbre"], rows, query.timbre)
        scores = ivf.dot(table["embedding"], rows, query.embedding)
        if query.timbre is not None:
            timbre = ivf.dot(table["timbre"], rows, query.timbre)
            both = TIMBRE_SHARE * timbre + (1 - TIMBRE_SHARE) * scores
            scores = np.where(table[schema.HAS_EMBEDDING][rows], both, timbre)
        return scores - table["hubness"].take(rows) if query.is_words else scores
