"""An engine stores, matches, counts and sorts. It knows nothing of queries or of viewers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.search.bm25 import Texts
from soundsearch.engines.conditions import Condition, Order, Scored

COUNTED = 4000
"""Of more matches than twice this, only so many are counted, and the counts are scaled up."""


class Unavailable(Exception):
    """The index cannot answer just now. The message is fit to show to a searcher."""


class TooManyTerms(Exception):
    """The condition is larger than the engine allows."""


@dataclass(frozen=True)
class Bucket:
    """Counts take at most `RESULTS_A_RECORDING` items of one recording."""

    count: int
    sample: np.ndarray
    """The sounds of some of its items, evenly spread, for checking who may see them."""


@dataclass(frozen=True)
class Ranked:
    items: Scored
    """Each with the value of the first key."""
    entries: np.ndarray
    sounds: np.ndarray
    groups: np.ndarray
    """A number that the items of one group share, or -1."""

    def __getitem__(self, chosen: np.ndarray | slice) -> "Ranked":
        return Ranked(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def union(cls, parts: Sequence["Ranked"]) -> "Ranked":
        """Each item once, in the order of the ids."""
        columns = zip(*((p.entries, p.sounds, p.groups) for p in parts), strict=True)
        every = cls(Scored.joined([part.items for part in parts]), *map(np.concatenate, columns))
        return every[np.unique(every.items.ids, return_index=True)[1]]


@dataclass(frozen=True)
class Records:
    """What scoring needs to know of some items, apart from their vectors."""

    durations: np.ndarray
    labels: np.ndarray
    """As `documents.LABEL_CODES` numbers them."""
    probabilities: np.ndarray
    texts: Texts
    text_rows: np.ndarray
    """Each item's row of `texts`, which a recording shares with its moments."""


@dataclass(frozen=True, eq=False)
class VectorQuery:
    """With both vectors, an item that lacks an embedding is compared by its timbre alone."""

    timbre: np.ndarray | None = None
    embedding: np.ndarray | None = None
    hubness: float = 0
    """How much of each item's hubness to subtract."""


class Searcher(ABC):
    """One request's view of the index. A count that asks for no `sample` is exact."""

    @abstractmethod
    def sounds(self, condition: Condition, limit: int) -> np.ndarray | None:
        """The sounds that have a match, or None if there are more than `limit`."""

    @abstractmethod
    def has_more(self, condition: Condition, count: int) -> bool:
        """Whether more than so many items match."""

    @abstractmethod
    def count(self, condition: Condition, sample: int, group: str | None = None) -> Bucket:
        """With a `group` field, the items that share a value count as one."""

    @abstractmethod
    def classes(self, condition: Condition, sample: int) -> dict[str, Bucket]:
        """For each label, material and kind that has a match."""

    @abstractmethod
    def buckets(
        self, condition: Condition, field: str, size: int, sample: int, also: Sequence[str] = ()
    ) -> dict[str, Bucket]:
        """For the `size` commonest values of a keyword field, and for those in `also`."""

    @abstractmethod
    def top(
        self, condition: Condition, order: Order, count: int, group: str | None = None
    ) -> Ranked: ...

    @abstractmethod
    def records(self, items: Ranked) -> Records: ...

    @abstractmethod
    def completions(
        self, condition: Condition, start: str, size: int, sample: int
    ) -> dict[str, Bucket]:
        """The commonest plain words that begin so, commonest first. Counts may be rough."""

    @abstractmethod
    def near_words(self, word: str, edits: int) -> list[str]:
        """Plain words within so many edits, the nearest and then the commonest first."""


class VectorIndex(ABC):
    @abstractmethod
    def nearest(self, condition: Condition, query: VectorQuery, count: int) -> Scored:
        """The matches with the highest scores, in no order. It may miss a few of very many."""

    @abstractmethod
    def places(self, items: Scored) -> np.ndarray:
        """Each item's embedding, followed by its hubness. One that has none gets zeros."""
