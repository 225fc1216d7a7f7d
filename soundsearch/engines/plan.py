"""All that an engine is told of a search, and all that it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from classifier.search.terms import Alternative
from soundsearch.engines.base import Facet, VectorQuery
from soundsearch.engines.conditions import EVERYTHING, NOTHING, Condition, Order
from soundsearch.engines.index import Count
from soundsearch.models import Entry, Moment


@dataclass(frozen=True)
class Reading:
    """Some words, as the text and the encoder know them."""

    words: Alternative
    vector: np.ndarray | None
    frequencies: tuple[int, ...] = ()
    """For BM25, how many visible sounds have each term. Without them, all terms weigh alike."""
    matches: Condition = NOTHING
    """For excluded words, the sounds that have them. Those show what the words sound like."""


@dataclass(frozen=True)
class Description:
    """What a query wants and what it leaves out."""

    wanted: tuple[Reading, ...] = ()
    """One for each choice that `OR` leaves."""
    unwanted: tuple[Reading, ...] = ()
    """What a result must not sound like."""
    allowed: Condition = EVERYTHING
    """The items whose text and class are not excluded."""
    denied: Condition = NOTHING
    """The items whose text says that they lack what is excluded. That outweighs their sound."""

    @property
    def vectors(self) -> list[np.ndarray]:
        return [each.vector for each in self.wanted if each.vector is not None]


@dataclass(frozen=True)
class Scoring:
    """Which candidates to score by the description, and which of them become results."""

    among: Condition = EVERYTHING
    text_order: Order = ()
    """A rough order, which picks the text matches that are scored."""
    rare_words: Condition = NOTHING
    """A long query gains from a rare word, even in a sound that has none of the other words."""
    filters: Condition = EVERYTHING
    """They change no score. Their own best are added, since they may leave few of the others."""
    labels: tuple[str, ...] = ()
    """The class that a word suggests."""
    strictness: float = 0
    lists_some_words: bool = False
    """Whether a text that lacks some of the words is a result, if its sound is plausible."""
    shorter_than: float = np.inf
    """The length limit, which tells whether a recording is listed beside its moments."""
    categories: tuple[str, ...] = ()
    """The paths of the categories that the words name."""


@dataclass(frozen=True)
class Counting:
    filters: Condition
    facet: Facet | None = None
    """Without one, it is the total that is wanted."""
    joins_pieces: bool = True


@dataclass(frozen=True)
class Plan:
    matches: Condition
    """The results by text or class, less what the description leaves out. Scoring adds others."""
    order: Order = ()
    """It follows `sort`, `surest`, `lead` and the score, and so breaks their ties."""
    description: Description = field(default_factory=Description)
    scoring: Scoring | None = None
    is_by_score: bool = False
    joins_pieces: bool = False
    """Whether neighbouring moments of one sound are listed as one."""
    named: Condition = NOTHING
    """The sounds whose name is the whole query. No exclusion applies to them."""
    members: Condition = NOTHING
    """The same for a class of the site's own whose name is the whole query."""
    surest: tuple[Condition, VectorQuery | None] | None = None
    """A class of the site's own whose members come first, with the direction that orders them."""
    lead: Order = ()
    example: VectorQuery | None = None
    """With one, the results are in order of their likeness to it, after any `sort`."""
    sort: Order = ()
    filters: Condition = EVERYTHING
    group: str | None = None
    by_text: Condition = NOTHING
    by_sound: Condition = NOTHING
    """Which of `matches` are there for their text, and which for their sound."""
    counts: Mapping[str, Counting] = field(default_factory=dict)
    start: int = 0
    end: int = 0
    depth: int = 0
    """How many results to rank. The page is those from `start` to `end`."""
    explain: bool = False


@dataclass(frozen=True)
class Hit:
    entry_id: int
    moment_id: int | None = None
    distance: float | None = None
    matched: str | None = None
    site_classes: tuple[str, ...] = ()
    pieces: tuple[int, ...] = ()
    """If neighbouring moments are listed as one with this one, all their ids in time order."""
    explanation: dict[str, float] | None = field(default=None, compare=False)
    group: str | None = None
    others_in_group: int | None = None

    @property
    def item_id(self) -> int:
        return -self.moment_id if self.moment_id else self.entry_id

    @classmethod
    def of(cls, row: Entry | Moment) -> "Hit":
        return cls(row.entry_id, row.pk) if isinstance(row, Moment) else cls(row.pk)


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    ranked: int
    """How many results were ranked, which is less than the plan's depth only at the list's end."""
    totals: dict[str, Count]
    facets: dict[str, dict[str, Count]]
    """Both have the names of the plan's `counts`."""
