"""The few questions that every back end answers. It knows nothing of queries or of viewers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.search.bm25 import Texts
from soundsearch.engines.conditions import Condition, Order, Scored

T = TypeVar("T")

SAMPLE = 4000
"""Of many more matches than this, about this many are counted, and the counts are scaled up."""
RARE_CLASS = 25
"""A class that has fewer matches than this in the sample is counted in full."""


class Unavailable(Exception):
    """The index cannot answer just now. The message is fit to show to a searcher."""


class TooManyTerms(Exception):
    """The condition is larger than the engine allows."""


@dataclass(frozen=True)
class Pending(Generic[T]):
    """An answer to come. A cluster gets all the open questions in one request, when one is read."""

    result: Callable[[], T]


@dataclass(frozen=True)
class Ranked:
    """Items, the best first."""

    items: Scored
    """Each with the value of the first key, or with its similarity."""
    entries: np.ndarray
    groups: np.ndarray
    """Each one's value of the group field, or an empty string."""
    marks: np.ndarray
    """A column for each of the further conditions that were asked about."""

    @classmethod
    def of(cls, items: Scored, entries: np.ndarray) -> "Ranked":
        return cls(items, entries, np.zeros(len(items), "U1"), np.zeros((len(items), 0), bool))

    @classmethod
    def union(cls, parts: Sequence["Ranked"]) -> "Ranked":
        """Each item once, in the order of the ids."""
        items = Scored.joined([part.items for part in parts])
        every = cls.of(items, np.concatenate([part.entries for part in parts]))
        return every[np.unique(items.ids, return_index=True)[1]]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Ranked":
        return Ranked(*(column[chosen] for column in vars(self).values()))


@dataclass(frozen=True)
class Facet:
    """The commonest values of a keyword field. Of equally common ones, the earlier strings."""

    field: str
    size: int = 0
    group: str | None = None
    """A field whose items count as one if they share its value."""
    start: str = ""
    """Only values that begin so are counted."""


class Bucket(NamedTuple):
    count: int  # type: ignore[assignment]
    """It takes at most `RESULTS_A_RECORDING` items of one recording, as a list does."""
    witness: int = 0
    """The entry of one of its items."""


@dataclass(frozen=True)
class Buckets:
    total: Bucket
    ungrouped: int
    facets: dict[Facet, dict[str, Bucket]]
    is_exact: bool


@dataclass(frozen=True)
class Records:
    """What scoring needs to know of some items, apart from their vectors."""

    starts: np.ndarray
    durations: np.ndarray
    labels: np.ndarray
    """As `documents.LABEL_CODES` numbers them."""
    probabilities: np.ndarray
    texts: Texts
    text_rows: np.ndarray
    """Each item's row of `texts`, which a recording shares with its moments."""
    is_in: Callable[[Sequence[str]], np.ndarray]
    """Whether each item has one of some categories."""


@dataclass(frozen=True, eq=False)
class VectorQuery:
    """With both vectors, an item that lacks an embedding is compared by its timbre alone."""

    timbre: np.ndarray | None = None
    embedding: np.ndarray | None = None
    is_words: bool = False
    """Whether the embedding is that of words, so that each item's hubness is subtracted."""
    least: float = -np.inf
    """Items that are less similar than this are left out."""
    is_optional: bool = False
    """The answer only adds to others, so an engine may give few rather than take long."""

    @classmethod
    def of_words(cls, vector: np.ndarray, least: float = -np.inf) -> "VectorQuery":
        return cls(embedding=vector, is_words=True, least=least)


class Searcher(ABC):
    """One request's view of the items, hidden ones included."""

    @abstractmethod
    def top(
        self,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
        marks: Sequence[Condition] = (),
    ) -> Pending[Ranked]: ...

    @abstractmethod
    def count(
        self,
        condition: Condition,
        facets: Sequence[Facet] = (),
        group: str | None = None,
        *,
        exact: bool = False,
    ) -> Pending[Buckets]:
        """It may estimate, unless `exact`. A class that has a match is never left out."""

    @abstractmethod
    def frequency(self, condition: Condition) -> Pending[Bucket]:
        """How many sounds match. The condition may only be about their text and their entries."""

    @abstractmethod
    def size(self, condition: Condition, limit: int) -> Pending[int]:
        """How many items match, up to the limit. Unlike `count`, it takes every moment."""

    @abstractmethod
    def entries(self, condition: Condition, limit: int) -> Pending[np.ndarray]:
        """The entries that have a match. Of more than `limit`, it gives some `limit` + 1."""

    @abstractmethod
    def records(self, items: Ranked) -> Records: ...

    @abstractmethod
    def words_from(self, start: str) -> Pending[list[str]]:
        """The plain words of tags and titles that begin so."""

    @abstractmethod
    def near_words(self, word: str, edits: int) -> list[str]:
        """The plain words of tags and titles within so many edits."""


class VectorIndex(ABC):
    @abstractmethod
    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Pending[Ranked]:
        """The most similar matches. The search is approximate if there are very many."""

    @abstractmethod
    def embeddings(self, items: Scored) -> Embeddings: ...


def most_similar(found: Ranked, query: VectorQuery, count: int) -> Ranked:
    """The best by their scores. A tie goes to the lower id, so that all pages agree."""
    order = np.lexsort([found.items.ids, -found.items.scores])[:count]
    return found[order[found.items.scores[order] >= query.least]]


def commonest(buckets: dict[str, Bucket], size: int) -> dict[str, Bucket]:
    return dict(sorted(buckets.items(), key=lambda item: (-item[1].count, item[0]))[:size])
