"""Text relevance: BM25 over weighted fields (BM25F), on the candidates' own terms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Protocol

import numpy as np

from classifier.search import words
from classifier.search.arrays import sorted_set
from classifier.search.terms import Alternative, Term
from classifier.search.variants import Spelling

K1, B = 1.2, 0.5
WEIGHTS = (2.4, 2.0, 0.6)
"""Of the tags, the title and the other text."""
USUAL_LENGTHS = (10, 5, 30)
"""These are fixed at about Freesound's, so that no other sound, hidden or not, changes a score."""
RELATED_WORTH, PAIRS_WORTH = 0.5, 0.15
LEAST_LIBRARY = 2000


class Stems(Protocol):
    """Numbers the stems of a field."""

    def find(self, string: str) -> int | None: ...

    def numbers_in(self, known: Mapping[str, int], codes: np.ndarray) -> np.ndarray:
        """The number that `known` has for each of these, or -1."""

    def codes_from(self, start: str) -> np.ndarray:
        """Of the stems that begin so."""


class _ListedStems:
    def __init__(self, stems: Iterable[str]) -> None:
        self._stems = list(dict.fromkeys(stems))
        self.codes = {stem: code for code, stem in enumerate(self._stems)}

    def find(self, string: str) -> int | None:
        return self.codes.get(string)

    def numbers_in(self, known: Mapping[str, int], codes: np.ndarray) -> np.ndarray:
        return np.array([known.get(stem, -1) for stem in self._stems], int).take(codes)

    def codes_from(self, start: str) -> np.ndarray:
        return np.flatnonzero([stem.startswith(start) for stem in self._stems])


@dataclass(frozen=True)
class Field:
    """One field of many texts, as a run of numbered stems."""

    codes: np.ndarray
    rows: np.ndarray
    """The text that each stem belongs to."""
    stems: Stems

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]]) -> "Field":
        stems = _ListedStems(run := list(chain.from_iterable(texts)))
        rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, texts), int, len(texts)))
        return cls(np.fromiter(map(stems.codes.__getitem__, run), int, len(run)), rows, stems)

    def codes_of(self, stems: Iterable[str]) -> np.ndarray:
        return np.array([code for code in map(self.stems.find, stems) if code is not None], int)

    def rows_with_any(self, codes: np.ndarray) -> np.ndarray:
        return self.rows[np.isin(self.codes, codes)]

    def rows_with(self, phrase: words.Phrase) -> np.ndarray:
        """A row for each occurrence."""
        if None in (codes := list(map(self.stems.find, phrase))):
            return self.rows[:0]
        starts = np.flatnonzero(self.codes[: max(len(self.codes) - len(codes) + 1, 0)] == codes[0])
        for offset, code in enumerate(codes[1:], 1):
            starts = starts[self.codes[starts + offset] == code]
        return self.rows[starts][self.rows[starts] == self.rows[starts + len(codes) - 1]]


@dataclass(frozen=True)
class Texts:
    count: int
    fields: Sequence[Field]
    """In the order of `WEIGHTS`."""

    def frequencies(self, term: Term) -> np.ndarray:
        """How often each text has the term, weighted by the field and by its shortness."""
        found = [np.zeros(self.count), *map(self._of_spelling, term.same)]
        found += [RELATED_WORTH * self._of_spelling(spelling) for spelling in term.related]
        if term.prefix:
            begun = [f.rows_with_any(f.stems.codes_from(term.prefix)) for f in self.fields]
            found.append(self._weighted(begun))
        if term.compounds:
            longer = [f.rows_with_any(f.codes_of(term.compounds)) for f in self.fields[:2]]
            found.append(RELATED_WORTH * self._weighted(longer))
        return np.maximum.reduce(found)

    def known_words(self, rows: np.ndarray, known: Mapping[str, int]) -> tuple[np.ndarray, ...]:
        """For each known word of these texts' tags and titles: its text, and its number."""
        is_wanted, pairs = np.zeros(self.count, bool), []
        is_wanted[rows] = True
        for field in self.fields[:2]:
            numbers = field.stems.numbers_in(known, field.codes)
            is_kept = is_wanted.take(field.rows) & (numbers >= 0)
            pairs.append((field.rows * len(known) + numbers)[is_kept])
        return np.divmod(sorted_set(np.concatenate(pairs)), len(known))

    def _of_spelling(self, spelling: Spelling) -> np.ndarray:
        each = [self._weighted([f.rows_with(phrase) for f in self.fields]) for phrase in spelling]
        return np.minimum.reduce(each)

    def _weighted(self, occurrences: list[np.ndarray]) -> np.ndarray:
        total = np.zeros(self.count)
        for rows, worth in zip(occurrences, self._worths, strict=False):
            if len(rows):
                total += np.bincount(rows, minlength=self.count) * worth
        return total

    @cached_property
    def _worths(self) -> list[np.ndarray]:
        """What one occurrence counts for, in each field of each text."""
        found = []
        for field, weight, usual in zip(self.fields, WEIGHTS, USUAL_LENGTHS, strict=True):
            is_word = field.codes != field.stems.find(words.GAP)
            lengths = np.bincount(field.rows, is_word, self.count)
            found.append(weight / (1 - B + B * lengths / usual))
        return found


@dataclass(frozen=True)
class TextScores:
    """Each array runs from 0 to 1."""

    relevance: np.ndarray
    coverage: np.ndarray
    """The share of the query's words that the text has, in which rare words count most."""
    codes: np.ndarray
    """The share of its codes."""
    words: int = 1
    """How many words the query has."""

    @property
    def has_all(self) -> np.ndarray:
        return self.coverage > 0.999

    @classmethod
    def of_relevance(cls, relevance: np.ndarray) -> "TextScores":
        return cls(relevance, np.zeros(len(relevance)), np.zeros(len(relevance)))

    def __getitem__(self, rows: np.ndarray) -> "TextScores":
        return TextScores(self.relevance[rows], self.coverage[rows], self.codes[rows], self.words)


def idf(counts: Sequence[float]) -> np.ndarray:
    """Only its ratios matter. A fixed size stands in for the library's, which may be secret."""
    found = np.array(counts, float)
    return np.log1p((LEAST_LIBRARY + found.max(initial=0)) / (found + 1))


def score(texts: Texts, query: Alternative, counts: Sequence[float] = ()) -> TextScores:
    """`counts` says how many sounds have each of the query's terms. Without it, all weigh alike."""
    if not query.terms:
        return TextScores.of_relevance(np.zeros(texts.count))
    weights = idf(counts or [1] * len(query.terms))
    weights /= weights.sum()
    found = np.stack([texts.frequencies(term) for term in query.terms])
    relevance = weights @ _saturated(found)
    if query.pairs:
        in_order = _saturated(np.stack([texts.frequencies(pair) for pair in query.pairs]))
        relevance += PAIRS_WORTH * (1 - relevance) * in_order.mean(axis=0)
    of_codes = weights * [term.is_code for term in query.terms]
    codes = of_codes @ (found > 0) / max(of_codes.sum(), 1e-9)
    return TextScores(relevance, weights @ (found > 0), codes, len(query.terms))


def _saturated(frequencies: np.ndarray) -> np.ndarray:
    return frequencies / (K1 + frequencies)
