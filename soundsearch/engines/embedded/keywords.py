"""A field in which each row has a list of strings, with an inverted index of their positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from classifier.search.arrays import spans
from soundsearch.engines.documents import Values
from soundsearch.engines.embedded.columns import Column, Strings, is_among, mask_of, where

_MOST_SCANS = 4
_SEALED = ("text", "starts", "first", "rows", "positions")
_NO_ROWS = np.zeros(0, int)


@dataclass(frozen=True)
class Keywords:
    strings: Strings
    tokens: Column
    """The codes of every row's strings, row after row."""
    bounds: Column
    """Where each row's tokens start, and then where the last row's end."""
    sealed: Mapping[str, np.ndarray]
    """The sorted strings, and their postings: `rows` and `positions`, from `first` for each code.

    Tokens that were added since then are scanned.
    """

    @classmethod
    def empty(cls) -> "Keywords":
        return cls._indexed([], np.zeros(0, np.int32), np.zeros(0, int))

    @classmethod
    def from_columns(cls, columns: Mapping[str, Column]) -> "Keywords":
        sealed = {name: columns[name].values for name in _SEALED}
        strings = Strings(sealed["text"], sealed["starts"])
        return cls(strings, columns["tokens"], columns["bounds"], sealed)

    def columns(self) -> dict[str, Column]:
        growing = {"tokens": self.tokens, "bounds": self.bounds}
        return growing | {name: Column.of(array) for name, array in self.sealed.items()}

    def extended(self, rows: Values) -> "Keywords":
        return replace(
            self,
            tokens=self.tokens.extended(self.strings.add(rows.strings)),
            bounds=self.bounds.extended(self.tokens.length + np.cumsum(rows.lengths)),
        )

    def compacted(self, kept: np.ndarray) -> "Keywords":
        """Only the rows where `kept` is true, and only their strings."""
        lengths, strings = np.diff(self.bounds.values), self.strings.strings_from("")
        tokens = self.tokens.values[np.repeat(kept, lengths)]
        used = np.flatnonzero(np.bincount(tokens, minlength=1)).tolist()
        used.sort(key=strings.__getitem__)
        codes = np.zeros(len(strings), np.int32)
        codes[used] = np.arange(len(used))
        return self._indexed([strings[code] for code in used], codes[tokens], lengths[kept])

    @classmethod
    def _indexed(cls, strings: list[str], tokens: np.ndarray, lengths: np.ndarray) -> "Keywords":
        # Sorting each token together with its position is many times quicker than a stable argsort.
        pairs = tokens.astype(np.int64) << 32
        pairs |= np.arange(len(tokens))
        pairs.sort()
        text, starts = Strings.arrays(strings)
        arrays = {
            "text": text,
            "starts": starts,
            "positions": (positions := pairs.astype(np.int32)),
            "rows": np.repeat(np.arange(len(lengths), dtype=np.int32), lengths).take(positions),
            "first": np.searchsorted(pairs, np.arange(len(strings) + 1) << 32),
            "tokens": tokens,
            "bounds": np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32),
        }
        return cls.from_columns({name: Column.of(array) for name, array in arrays.items()})

    def codes(self, values: Sequence[str]) -> np.ndarray:
        found = map(self.strings.find, values)
        return np.array([code for code in found if code is not None], int)

    def rows_with(self, codes: np.ndarray) -> np.ndarray:
        """In no order, and perhaps repeated."""
        return self._postings(codes, "rows")

    def rows_with_phrase(self, values: Sequence[str]) -> np.ndarray:
        codes = []
        for value in values:
            if (code := self.strings.find(value)) is None:
                return _NO_ROWS
            codes.append(code)
        rarest = int(np.argmin(self.frequencies(np.array(codes))))
        positions, rows = (
            self._postings(np.array([codes[rarest]]), n) for n in ("positions", "rows")
        )
        starts = positions - rarest
        for offset, code in enumerate(codes):
            if offset != rarest:
                is_next = self.tokens.values.take(starts + offset, mode="clip") == code
                starts, rows = where(is_next, starts, rows)
        bounds = self.bounds.values
        return rows[(starts >= bounds[rows]) & (starts + len(codes) <= bounds[rows + 1])]

    def frequencies(self, codes: np.ndarray) -> np.ndarray:
        """How often each occurred when the index was last compacted."""
        first, last = self.sealed["first"], self.strings.sorted
        return first[np.minimum(codes + 1, last)] - first[np.minimum(codes, last)]

    def values_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The codes that these rows hold, and the index in `rows` of each one's owner."""
        starts, ends = self.bounds.values.take(rows), self.bounds.values.take(rows + 1)
        if (lengths := ends - starts).max(initial=0) <= 1:
            owners = lengths.nonzero()[0]
            return self.tokens.values.take(starts.take(owners)), owners
        return self.tokens.values.take(spans(starts, ends)), np.repeat(
            np.arange(len(rows)), lengths
        )

    def holds(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Whether each row has any of these. Its time does not depend on how common they are."""
        own, places = self.values_of(rows)
        return mask_of(len(rows), places[is_among(own, codes)])

    def first_of(self, rows: np.ndarray) -> np.ndarray:
        """Each row's first code, or -1."""
        if not self.tokens.length:
            return np.full(len(rows), -1)
        starts = self.bounds.values.take(rows)
        codes = self.tokens.values.take(starts, mode="clip")
        return np.where(starts < self.bounds.values[1:].take(rows), codes, -1)

    def _postings(self, codes: np.ndarray, name: str) -> np.ndarray:
        """The `rows` or the `positions` of every occurrence of these."""
        first, postings = self.sealed["first"], self.sealed[name]
        known = codes[codes < self.strings.sorted]
        if len(codes) <= _MOST_SCANS:
            parts = [postings[first[code] : first[code + 1]] for code in known.tolist()]
        else:
            parts = [postings.take(spans(first[known], first[known + 1]))]
        if len(codes) and len(later := self.tokens.values[len(postings) :]):
            found = np.flatnonzero(is_among(later, codes)) + len(postings)
            bounds = self.bounds.values
            rows = bounds.searchsorted(found.astype(bounds.dtype), "right") - 1
            parts.append((rows if name == "rows" else found).astype(postings.dtype))
        return parts[0] if len(parts) == 1 else np.concatenate([postings[:0], *parts])
