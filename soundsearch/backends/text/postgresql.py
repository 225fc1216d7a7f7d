"""Vectors and queries are written as literals, which bypasses PostgreSQL's own parser.

That parser depends on the database's locale, and would split words unlike SQLite.
"""

from soundsearch.backends.text.base import Document, TextIndex
from soundsearch.words import Phrase


class PostgreSQLIndex(TextIndex):
    AND, OR = " & ", " | "
    INSERT = (
        "INSERT INTO soundsearch_text (rowid, document) VALUES (%s, %s::tsvector) "
        "ON CONFLICT (rowid) DO UPDATE SET document = EXCLUDED.document"
    )
    MATCH = "SELECT rowid FROM soundsearch_text WHERE document @@ %s::tsquery"

    def _phrase(self, stems: Phrase) -> str:
        return "(" + " <-> ".join(map(_lexeme, stems)) + ")"

    def _columns(self, document: Document) -> tuple[str]:
        fields = {"A": document.tags, "B": document.title, "C": document.description}
        weighted = [(stem, weight) for weight, stems in fields.items() for stem in stems]
        return (" ".join(f"{_lexeme(s)}:{at}{w}" for at, (s, w) in enumerate(weighted, 1)),)


def _lexeme(stem: str) -> str:
    return "'" + stem.replace("\\", "\\\\").replace("'", "''") + "'"
