from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q

from soundsearch.text.words import Phrase, Term

# The labels of an entry and of its moments are terms too, such as 0impactx and 0impactm, which no
# text produces. A common word with a class then visits only the entries that have both.
# An entry that has any moment also has 0m.
SOUND, MOMENT = "x", "m"
_MOMENTS = "FROM soundsearch_moment WHERE entry_id = entry.id AND rank IS NOT NULL"
LABEL_TERMS = (
    f"SELECT '0' || entry.label || '{SOUND}' AS term "
    f"UNION SELECT '0' || label || '{MOMENT}' {_MOMENTS} UNION SELECT '0{MOMENT}' {_MOMENTS}"
)


@dataclass(frozen=True)
class Document:
    """Terms from `soundsearch.words`: letters, digits and dots, never quotes or spaces."""

    tags: Sequence[str]
    title: Sequence[str]
    description: Sequence[str]

    @property
    def terms(self) -> list[str]:
        return [*self.tags, *self.title, *self.description]


class TextIndex(ABC):
    """The app writes it, in the transaction that changes an entry. There are no triggers.

    Conditions are for entries. From another model, give the `path` to one, such as `entry__`.
    """

    AND: str
    OR: str

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection

    @abstractmethod
    def write(self, documents: Mapping[int, Document]) -> None: ...

    @abstractmethod
    def relabelled(self, entry_ids: Sequence[int]) -> None:
        """The labels of these entries, or of their moments, have changed."""

    @abstractmethod
    def remove(self, entry_ids: Sequence[int]) -> None: ...

    @abstractmethod
    def lacking(self) -> Q:
        """Entries that the index has nothing of, as after `loaddata`."""

    def has_all(self, terms: Sequence[Term], path: str = "") -> Q:
        return self._matches(self._all(terms), path)

    def has_any(self, terms: Sequence[Term], path: str = "") -> Q:
        return self._matches(self.OR.join(map(self._term, terms)), path)

    def has_all_and_label(self, terms: Sequence[Term], labels: Sequence[str], path: str = "") -> Q:
        """With a `path`, the labels are those of moments, and no labels stands for any."""
        ending = MOMENT if path else SOUND
        any_label = self.OR.join(self._phrase((f"0{label}{ending}",)) for label in labels or [""])
        return self._matches(f"{self._all(terms)}{self.AND}({any_label})", path)

    @abstractmethod
    def if_it_helps(self, condition: Q) -> Q:
        """A condition that changes no result, or none where the planner would be misled by it."""

    def _all(self, terms: Sequence[Term]) -> str:
        return self.AND.join(map(self._term, terms))

    def _term(self, term: Term) -> str:
        spellings = (self.AND.join(map(self._phrase, phrases)) for phrases in term.alternatives)
        return "(" + self.OR.join(f"({spelling})" for spelling in spellings) + ")"

    @abstractmethod
    def _phrase(self, stems: Phrase) -> str: ...

    @abstractmethod
    def _matches(self, query: str, path: str) -> Q: ...
