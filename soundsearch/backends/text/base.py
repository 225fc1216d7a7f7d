from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.expressions import RawSQL

from soundsearch.words import Phrase, Term


@dataclass(frozen=True)
class Document:
    """Terms from `soundsearch.words`: letters, digits and dots, never quotes or spaces."""

    tags: Sequence[str]
    title: Sequence[str]
    description: Sequence[str]


class TextIndex(ABC):
    """A table, `soundsearch_text`, keyed by entry. The app writes it; there are no triggers."""

    AND: str
    OR: str
    INSERT: str
    MATCH: str

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection

    def write(self, documents: Mapping[int, Document]) -> None:
        rows = [(entry_id, *self._columns(document)) for entry_id, document in documents.items()]
        with self.connection.cursor() as cursor:
            cursor.executemany(self.INSERT, rows)

    def remove(self, entry_ids: Sequence[int]) -> None:
        with self.connection.cursor() as cursor:
            cursor.executemany(
                "DELETE FROM soundsearch_text WHERE rowid = %s", [(pk,) for pk in entry_ids]
            )

    def matching_all(self, terms: Sequence[Term]) -> RawSQL:
        """A subquery for the ids of the entries that match every term."""
        return RawSQL(self.MATCH, [self.AND.join(map(self._term, terms))])

    def matching_any(self, terms: Sequence[Term]) -> RawSQL:
        return RawSQL(self.MATCH, [self.OR.join(map(self._term, terms))])

    def _term(self, term: Term) -> str:
        spellings = (self.AND.join(map(self._phrase, phrases)) for phrases in term.alternatives)
        return "(" + self.OR.join(f"({spelling})" for spelling in spellings) + ")"

    @abstractmethod
    def _phrase(self, stems: Phrase) -> str: ...

    @abstractmethod
    def _columns(self, document: Document) -> tuple[Any, ...]: ...
