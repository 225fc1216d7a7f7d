"""An FTS5 table, `soundsearch_text`, whose rowid is the entry's id.

It also holds the labels of each entry and of its moments as terms, because SQLite cannot combine
two indexes: a common word with a class would otherwise visit every entry that has the word.
"""

from collections.abc import Mapping, Sequence

from django.db.models import Q
from django.db.models.expressions import RawSQL

from soundsearch.backends.text.base import Document, TextIndex
from soundsearch.words import Phrase, Term

# Terms such as 0impactx and 0impactm. No word of a text is a digit followed by letters.
_LABELS = """(
    SELECT '0' || entry.label || 'x ' || coalesce((
        SELECT group_concat(DISTINCT '0' || label || 'm') FROM soundsearch_moment
        WHERE entry_id = entry.id AND rank IS NOT NULL
    ), '') FROM soundsearch_entry entry WHERE entry.id = %s
)"""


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

    def has_all_and_label(self, terms: Sequence[Term], labels: Sequence[str], path: str = "") -> Q:
        any_label = self.OR.join(f'"0{label}{"m" if path else "x"}"' for label in labels)
        found = self._matches(f"{self._all(terms)} AND ({any_label})", path)
        return found & Q(label__in=labels) if path else found

    def _phrase(self, stems: Phrase) -> str:
        return '"' + " ".join(stems).replace('"', '""') + '"'

    def _matches(self, query: str, path: str) -> Q:
        ids = RawSQL("SELECT rowid FROM soundsearch_text WHERE soundsearch_text MATCH %s", [query])
        return Q(**{f"{path}pk__in": ids})
