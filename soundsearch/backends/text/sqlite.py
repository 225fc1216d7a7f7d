"""An FTS5 table, `soundsearch_text`, whose rowid is the entry's id.

It also holds each label as a term, because SQLite cannot combine two indexes: without that,
a common word with a class would have to visit every entry that has the word.
"""

from collections.abc import Mapping, Sequence

from django.db.models import Q
from django.db.models.expressions import RawSQL

from soundsearch.backends.text.base import Document, TextIndex
from soundsearch.words import Phrase, Term

# No word of a text begins with a digit and goes on with letters.
_LABEL = "0"


class SQLiteIndex(TextIndex):
    AND, OR = " AND ", " OR "

    def write(self, documents: Mapping[int, Document]) -> None:
        self._run(
            "INSERT OR REPLACE INTO soundsearch_text (rowid, words, label) "
            f"SELECT id, %s, '{_LABEL}' || label || 'x' FROM soundsearch_entry WHERE id = %s",
            [(" ".join(document.terms), pk) for pk, document in documents.items()],
        )

    def relabelled(self, labels: Mapping[int, str]) -> None:
        self._run(
            "UPDATE soundsearch_text SET label = %s WHERE rowid = %s",
            [(_label_term(label), pk) for pk, label in labels.items()],
        )

    def remove(self, entry_ids: Sequence[int]) -> None:
        self._run("DELETE FROM soundsearch_text WHERE rowid = %s", [(pk,) for pk in entry_ids])

    def has_all_and_label(self, terms: Sequence[Term], labels: Sequence[str]) -> Q:
        any_label = self.OR.join(self._phrase((_label_term(label),)) for label in labels)
        return self._matches(f"{self._all(terms)} AND ({any_label})", "")

    def _phrase(self, stems: Phrase) -> str:
        return '"' + " ".join(stems).replace('"', '""') + '"'

    def _matches(self, query: str, path: str) -> Q:
        ids = RawSQL("SELECT rowid FROM soundsearch_text WHERE soundsearch_text MATCH %s", [query])
        return Q(**{f"{path}pk__in": ids})


def _label_term(label: str) -> str:
    return f"{_LABEL}{label}x"
