"""Sort the matches in a table, and read their texts."""

from collections.abc import Sequence
from functools import partial
from math import isqrt

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from classifier.search.bm25 import Field, Texts
from soundsearch.engines import schema
from soundsearch.engines.base import Bucket, Buckets, Facet, Pending, Ranked, Records, Searcher
from soundsearch.engines.conditions import EVERYTHING, Condition, Key, Order, Points, Scored, by
from soundsearch.engines.embedded import counting
from soundsearch.engines.embedded.columns import where
from soundsearch.engines.embedded.matching import Matcher
from soundsearch.engines.embedded.table import Table

_FEW_ROWS = 200
_SMALL_VOCABULARY = 50_000


class EmbeddedSearcher(Searcher):
    def __init__(self, table: Table) -> None:
        self.table, self.matcher = table, Matcher(table)

    def top(
        self,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
        marks: Sequence[Condition] = (),
    ) -> Pending[Ranked]:
        def result() -> Ranked:
            rows, scores = self._sorted(self.matcher.rows(condition), order, count)
            found = self.table.ranked(rows, scores)
            groups = self._groups(group, rows) if group else found.groups
            marked = np.array([self.matcher.test(mark, rows) for mark in marks], bool)
            return Ranked(
                found.items, found.entries, groups, marked.reshape(len(marks), len(rows)).T
            )

        return Pending(result)

    def count(
        self,
        condition: Condition,
        facets: Sequence[Facet] = (),
        group: str | None = None,
        *,
        exact: bool = False,
    ) -> Pending[Buckets]:
        rows = partial(self.matcher.rows, condition)
        return Pending(lambda: counting.count(self.table, rows(), facets, group, exact=exact))

    def frequency(self, condition: Condition) -> Pending[Bucket]:
        def result() -> Bucket:
            mask = self.matcher.entry_mask(condition) & self.table.alive
            count = int(np.count_nonzero(mask))
            return Bucket(count, int(self.table[schema.ENTRY][mask.argmax()]) if count else 0)

        return Pending(result)

    def size(self, condition: Condition, limit: int) -> Pending[int]:
        return Pending(lambda: min(len(self.matcher.rows(condition)), limit))

    def entries(self, condition: Condition, limit: int) -> Pending[np.ndarray]:
        return Pending(lambda: counting.entries(self.table, self.matcher.rows(condition), limit))

    def records(self, items: Ranked) -> Records:
        rows = self.matcher.rows_of(items.items)
        owners, text_rows = np.unique(self.table["owner"][rows], return_inverse=True)
        fields = [
            Field(*keywords.values_of(owners), keywords.strings)
            for keywords in (self.table.keywords[name] for name in schema.TEXT)
        ]
        names = (schema.START, schema.DURATION, schema.LABEL, schema.PROBABILITY)
        starts, durations, labels, probabilities = (self.table[name][rows] for name in names)
        texts, paths = Texts(len(owners), fields), self.table.keywords[schema.CATEGORY]
        return Records(
            starts,
            durations,
            labels,
            probabilities,
            texts,
            text_rows,
            lambda wanted: paths.holds(rows, paths.codes(wanted)),
        )

    def words_from(self, start: str) -> Pending[list[str]]:
        return Pending(partial(self.table.keywords[schema.WORDS].strings.strings_from, start))

    def near_words(self, word: str, edits: int) -> list[str]:
        strings = self.table.keywords[schema.WORDS].strings
        # People seldom mistake the first letter, other than by swapping it or adding one.
        starts = {""} if strings.size < _SMALL_VOCABULARY else set(word[:2])
        known = [each for start in starts for each in strings.strings_from(start)]
        near = process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [each for each, *_ in near]

    def _sorted(self, rows: np.ndarray, order: Order, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The best rows, and their values of the first key."""
        keys: list[np.ndarray] = []
        is_sure = np.zeros(len(rows), bool)
        # Each key is computed only for the rows that the keys before it have not ruled out.
        for key in (*order, by(schema.ID)):
            keys.append(values := self._values(key, rows))
            sure = int(np.count_nonzero(is_sure))
            if len(rows) > max(count, _FEW_ROWS) and count > sure and _varies(values):
                bar = _nth_highest(values[~is_sure] if sure else values, count - sure)
                kept = is_sure | (values >= bar)
                rows, is_sure, *keys = where(kept, rows, is_sure | (values > bar), *keys)
        best = np.lexsort([each for each in keys[::-1] if _varies(each)] or keys)[::-1][:count]
        return rows[best], keys[0][best]

    def _groups(self, field: str, rows: np.ndarray) -> np.ndarray:
        keywords = self.table.keywords[field]
        codes, places = np.unique(keywords.first_of(self.table["owner"][rows]), return_inverse=True)
        names = [keywords.strings.string(code) if code >= 0 else "" for code in codes.tolist()]
        return np.array(names, str)[places]

    def _values(self, key: Key, rows: np.ndarray) -> np.ndarray:
        total = np.zeros(len(rows))
        for part in key:
            if isinstance(part, Scored):
                total += self.matcher.scores(part, rows)
            elif not self.matcher.is_empty(part.when):
                total += self._points(part, rows)
        return total

    def _points(self, points: Points, rows: np.ndarray) -> np.ndarray | float:
        worth: np.ndarray | float = points.weight
        if points.times:
            numbers = self.matcher.numbers(points.times, rows)
            worth = points.weight * numbers.astype(float, copy=False)
            np.copyto(worth, 0, where=np.isnan(worth))
        return worth if points.when == EVERYTHING else worth * self.matcher.test(points.when, rows)


def _nth_highest(values: np.ndarray, n: int) -> float:
    """Partitioning is slow among many equal values, so a sample first rules most of them out."""
    at_least = np.sort(values[:: isqrt(len(values) // n)])[-n]
    [higher] = where(values > at_least, values)
    return at_least if len(higher) < n else np.sort(higher)[-n]


def _varies(values: np.ndarray) -> bool:
    return bool(len(values) and values.min() != values.max())
