"""An FTS5 table, `soundsearch_text`, whose rowid is the entry's id."""

from collections.abc import Mapping, Sequence

from django.db.models import Q
from django.db.models.expressions import RawSQL

from soundsearch.backends.text.base import LABEL_TERMS, Document, TextIndex
from soundsearch.text.words import Phrase

_LABELS = (
    f"(SELECT (SELECT group_concat(term, ' ') FROM ({LABEL_TERMS})) "
    "FROM soundsearch_entry entry WHERE entry.id = %s)"
)


class SQLiteIndex(TextIndex):
    AND, OR = " AND ", " OR "

    def write(self, documents: Mapping[int, Document]) -> None:
        self._run(
            "INSERT OR REPLACE INTO soundsearch_text (rowid, words, label) "
            f"VALUES (%s, %s, {_LABELS})",
            [(pk, " ".join(document.terms), pk) for pk, document in documents.items()],
        )

    def relabelled(self, entry_ids: Sequence[int]) -> None:
        self._run(
            f"UPDATE soundsearch_text SET label = {_LABELS} WHERE rowid = %s",
            [(pk, pk) for pk in entry_ids],
        )

    def remove(self, entry_ids: Sequence[int]) -> None:
        self._run("DELETE FROM soundsearch_text WHERE rowid = %s", [(pk,) for pk in entry_ids])

    def lacking(self) -> Q:
        return ~Q(pk__in=RawSQL("SELECT rowid FROM soundsearch_text", []))

    def if_it_helps(self, condition: Q) -> Q:
        return Q()  # SQLite always begins with the text index, however common the word.

    def _run(self, statement: str, rows: Sequence[Sequence[str | int]]) -> None:
        with self.connection.cursor() as cursor:
            cursor.executemany(statement, rows)

    def _phrase(self, stems: Phrase) -> str:
        return '"' + " ".join(stems).replace('"', '""') + '"'

    def _matches(self, query: str, path: str) -> Q:
        ids = RawSQL("SELECT rowid FROM soundsearch_text WHERE soundsearch_text MATCH %s", [query])
        return Q(**{f"{path}pk__in": ids})
