"""The full-text index: FTS5 on SQLite, and a tsvector with a GIN index on PostgreSQL."""

from django.db import connections

from soundsearch.backends.text.base import Document, TextIndex
from soundsearch.backends.text.postgresql import PostgreSQLIndex
from soundsearch.backends.text.sqlite import SQLiteIndex

__all__ = ["INDEXES", "Document", "TextIndex", "text_index"]

INDEXES: dict[str, type[TextIndex]] = {"sqlite": SQLiteIndex, "postgresql": PostgreSQLIndex}


def text_index(alias: str) -> TextIndex:
    connection = connections[alias]
    return INDEXES[connection.vendor](connection)
