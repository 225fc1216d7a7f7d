from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q

from soundsearch.words import Phrase, Term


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
        """With a `path`, the labels are those of moments."""
        return self.has_all(terms, path) & Q(label__in=labels)

    def _all(self, terms: Sequence[Term]) -> str:
        return self.AND.join(map(self._term, terms))

    def _term(self, term: Term) -> str:
        spellings = (self.AND.join(map(self._phrase, phrases)) for phrases in term.alternatives)
        return "(" + self.OR.join(f"({spelling})" for spelling in spellings) + ")"

    def _run(self, statement: str, rows: Sequence[Sequence[str | int]]) -> None:
        with self.connection.cursor() as cursor:
            cursor.executemany(statement, rows)

    @abstractmethod
    def _phrase(self, stems: Phrase) -> str: ...

    @abstractmethod
    def _matches(self, query: str, path: str) -> Q: ...
