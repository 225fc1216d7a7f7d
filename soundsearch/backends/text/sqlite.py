from soundsearch.backends.text.base import Document, TextIndex
from soundsearch.words import Phrase


class SQLiteIndex(TextIndex):
    AND, OR = " AND ", " OR "
    INSERT = (
        "INSERT OR REPLACE INTO soundsearch_text (rowid, tags, title, description) "
        "VALUES (%s, %s, %s, %s)"
    )
    MATCH = "SELECT rowid FROM soundsearch_text WHERE soundsearch_text MATCH %s"

    def _phrase(self, stems: Phrase) -> str:
        return '"' + " ".join(stems).replace('"', '""') + '"'

    def _columns(self, document: Document) -> tuple[str, ...]:
        return tuple(map(" ".join, (document.tags, document.title, document.description)))
