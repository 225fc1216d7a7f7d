"""Count and sort the matches in a table."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from classifier.search.bm25 import Field, Texts
from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import COUNTED, Bucket, Ranked, Records, Searcher
from soundsearch.engines.conditions import EVERYTHING, Condition, Key, Order, Points, Scored, by
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.engines.embedded.columns import mask_of, where
from soundsearch.engines.embedded.matching import Matcher
from soundsearch.engines.embedded.table import Table

_FEW_ROWS = 200
_GOLDEN = 0.618033988749895
_SMALL_VOCABULARY = 50_000
_IS_IN = {name: np.isin(list(LABEL_CODES), labels_in(name)) for name in CLASS_NAMES}


class EmbeddedSearcher(Searcher):
    def __init__(self, table: Table) -> None:
        self.table, self.matcher = table, Matcher(table)
        self._samples: dict[Condition, tuple[np.ndarray, np.ndarray, float]] = {}

    def sounds(self, condition: Condition, limit: int) -> np.ndarray | None:
        rows = self.matcher.rows(condition)
        # The first rows alone mostly show that there are too many.
        for some in (rows[: 4 * limit + 4], rows):
            owners = self.table["owner"][some]
            if len(distinct := owners[_is_first(owners, 1)]) > limit:
                return None
        return self.table[schema.SOUND][distinct]

    def has_more(self, condition: Condition, count: int) -> bool:
        return len(self.matcher.rows(condition)) > count

    def count(self, condition: Condition, sample: int, group: str | None = None) -> Bucket:
        _, owners, scale = self._counted(condition, sample)
        if sample > len(owners) and scale > 1:  # The caller wants a closer look than that.
            owners, scale = self.matcher.owners(self.matcher.rows(condition)), 1
        owners = owners[_is_first(owners)]
        bucket = self._bucket(owners, scale, sample)
        if not group:
            return bucket
        field = self.table.keywords[group]
        codes = field.first_of(self.matcher.owners(self.matcher.rows(condition)))
        groups = np.count_nonzero(mask_of(field.strings.size + 1, codes)[:-1])
        alone = scale * np.count_nonzero(field.first_of(owners) < 0)
        return Bucket(int(groups + round(alone)), bucket.sample)

    def classes(self, condition: Condition, sample: int) -> dict[str, Bucket]:
        rows, owners, scale = self._counted(condition, sample)
        labels, found = self.table["label"][rows], {}
        is_crowded = not _is_first(owners).all()
        for name, is_in in _IS_IN.items():
            if len(own := where(is_in.take(labels), owners)[0]):
                found[name] = self._bucket(
                    own[_is_first(own)] if is_crowded else own, scale, sample
                )
        return found

    def buckets(
        self, condition: Condition, field: str, size: int, sample: int, also: Sequence[str] = ()
    ) -> dict[str, Bucket]:
        rows, owners, scale = self._counted(condition, sample)
        keywords = self.table.keywords[field]
        if field == schema.CLASS:
            codes, places = keywords.values_of(rows)
        else:
            owners = owners[_is_first(owners)]
            codes, places = keywords.values_of(owners)
        found = {}
        for code in self._commonest(field, codes, size):
            own = owners.take(places.take((codes == code).nonzero()[0]))
            own = own[_is_first(own)] if field == schema.CLASS else own
            found[keywords.strings.string(code)] = self._bucket(own, scale, sample)
        # A value that is asked for by name may be too rare to show in a sample.
        return found | self._buckets_by_name(condition, field, also, sample)

    def top(
        self, condition: Condition, order: Order, count: int, group: str | None = None
    ) -> Ranked:
        rows = self.matcher.rows(condition)
        keys: list[np.ndarray] = []
        is_sure = np.zeros(len(rows), bool)
        # Each key is computed only for the rows that the keys before it have left in the running.
        for key in (*order, by(schema.ID)):
            keys.append(values := self._values(key, rows))
            sure = int(np.count_nonzero(is_sure))
            if len(rows) > max(count, _FEW_ROWS) and count > sure and _varies(values):
                bar = _nth_highest(values[~is_sure] if sure else values, count - sure)
                kept = is_sure | (values >= bar)
                rows, is_sure, *keys = where(kept, rows, is_sure | (values > bar), *keys)
        best = np.lexsort([each for each in keys[::-1] if _varies(each)] or keys)[::-1][:count]
        rows = rows[best]
        owners = self.table["owner"][rows]
        groups = self.table.keywords[group].first_of(owners) if group else np.full(len(rows), -1)
        items = Scored(self.table[schema.ID][rows], keys[0][best], rows)
        return Ranked(
            items, self.table[schema.ENTRY][owners], self.table[schema.SOUND][owners], groups
        )

    def records(self, items: Ranked) -> Records:
        rows = self.matcher.rows_of(items.items)
        owners, text_rows = np.unique(self.table["owner"][rows], return_inverse=True)
        fields = [
            Field(*keywords.values_of(owners), keywords.strings)
            for keywords in (self.table.keywords[name] for name in schema.TEXT)
        ]
        columns = (
            self.table[name][rows] for name in (schema.DURATION, "label", schema.PROBABILITY)
        )
        durations, labels, probabilities = columns
        return Records(durations, labels, probabilities, Texts(len(owners), fields), text_rows)

    def completions(
        self, condition: Condition, start: str, size: int, sample: int
    ) -> dict[str, Bucket]:
        words, ids = self.table.keywords[schema.WORDS], self.table[schema.SOUND]
        wanted, found = words.strings.codes_from(start), {}
        if condition == EVERYTHING:
            counts = words.frequencies(wanted)
            for place in np.argsort(-counts, kind="stable")[:size]:
                code = int(wanted[place])
                owners = words.some_rows_with(code, sample)
                bucket = Bucket(int(counts[place]), ids[owners[self.table.alive[owners]]])
                found[words.strings.string(code)] = bucket
            return found
        _, owners, scale = self._counted(condition, sample)
        owners = owners[_is_first(owners, 1)]
        codes, places = words.values_of(owners)
        is_wanted = np.isin(codes, wanted)
        codes, owners = codes[is_wanted], owners[places[is_wanted]]
        return {
            words.strings.string(code): self._bucket(owners[codes == code], scale, sample)
            for code in self._commonest(schema.WORDS, codes, size)
        }

    def near_words(self, word: str, edits: int) -> list[str]:
        words = self.table.keywords[schema.WORDS]
        # People seldom mistake the first letter, other than by swapping it or adding one.
        starts = {""} if words.strings.size < _SMALL_VOCABULARY else set(word[:2])
        known = [each for start in starts for each in words.strings.strings_from(start)]
        near = process.extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=None)
        counts = words.frequencies(words.codes([each for each, *_ in near])).tolist()
        ranks = sorted((edit, -n, each) for (each, edit, _), n in zip(near, counts, strict=True))
        return [each for *_, each in ranks]

    def _counted(self, condition: Condition, sample: int) -> tuple[np.ndarray, np.ndarray, float]:
        """The rows to count, their entries' rows, and how many matches each stands for."""
        if not sample:
            rows = self.matcher.rows(condition)
            return rows, self.matcher.owners(rows), 1
        if condition not in self._samples:
            rows, owner, scale = self.matcher.rows(condition), self.table["owner"], 1.0
            if len(rows) > 2 * COUNTED:
                places, scale = _spread(len(rows), COUNTED), len(rows) / COUNTED
                earlier = rows.take(places - schema.RESULTS_A_RECORDING, mode="wrap")
                rows = rows.take(places)
                # An item counts if the match three places before it is of another recording.
                [rows] = where(owner.take(rows) != owner.take(earlier), rows)
            self._samples[condition] = rows, owner.take(rows), scale
        return self._samples[condition]

    def _bucket(self, owners: np.ndarray, scale: float, sample: int) -> Bucket:
        some = owners if len(owners) <= sample else owners.take(_spread(len(owners), sample))
        return Bucket(round(len(owners) * scale), self.table[schema.SOUND].take(some))

    def _buckets_by_name(
        self, condition: Condition, field: str, values: Sequence[str], sample: int
    ) -> dict[str, Bucket]:
        keywords, rows, found = self.table.keywords[field], self.matcher.rows(condition), {}
        for code in keywords.codes(values if len(rows) else ()).tolist():
            own = keywords.rows_with(np.array([code]))
            own = own if field == schema.CLASS else self.matcher.items_of(np.sort(own))
            owners = self.table["owner"][own[rows.take(rows.searchsorted(own), mode="clip") == own]]
            found[keywords.strings.string(code)] = self._bucket(
                owners[_is_first(owners)], 1, sample
            )
        return found

    def _commonest(self, field: str, codes: np.ndarray, size: int) -> list[int]:
        """Ties go to the earlier string."""
        if not size:
            return []
        distinct, counts = np.unique(codes, return_counts=True)
        if len(counts) > size:
            kept = counts >= _nth_highest(counts, size)
            distinct, counts = distinct[kept], counts[kept]
        names = map(self.table.keywords[field].strings.string, distinct.tolist())
        ranks = sorted(zip((-counts).tolist(), names, distinct.tolist(), strict=True))
        return [code for *_, code in ranks[:size]]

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
            worth = points.weight * self.matcher.numbers(points.times, rows).astype(
                float, copy=False
            )
            np.copyto(worth, 0, where=np.isnan(worth))
        return worth if points.when == EVERYTHING else worth * self.matcher.test(points.when, rows)


def _spread(length: int, count: int) -> np.ndarray:
    """Evenly spaced places, each moved a little, so that no rhythm in the rows is followed."""
    return ((np.arange(count) + np.arange(count) * _GOLDEN % 1) * (length / max(count, 1))).astype(
        int
    )


def _is_first(owners: np.ndarray, count: int = schema.RESULTS_A_RECORDING) -> np.ndarray:
    """Whether each item is among the first few of its entry. An entry's items are neighbours."""
    is_first = np.ones(len(owners), bool)
    is_first[count:] = owners[count:] != owners[:-count]
    return is_first


def _nth_highest(values: np.ndarray, n: int) -> float:
    """Partitioning is slow among many equal values, so a sample first rules most of them out."""
    at_least = np.sort(values[:: isqrt(len(values) // n)])[-n]
    [higher] = where(values > at_least, values)
    return at_least if len(higher) < n else np.sort(higher)[-n]


def _varies(values: np.ndarray) -> bool:
    return bool(len(values) and values.min() != values.max())
