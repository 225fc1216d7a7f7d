"""A `tsvector` column of the entry table, with a GIN index. The model does not know the column.

Vectors and queries are written as literals, which bypasses PostgreSQL's own parser. That parser
depends on the database's locale, and would split words unlike SQLite.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import BooleanField, F, Func, Q, Value
from django.db.models.expressions import RawSQL

from classifier.taxonomy import LABELS
from soundsearch.backends.text.base import LABEL_TERMS, MOMENT, SOUND, Document, TextIndex
from soundsearch.text.words import Phrase

_LABELS = f"array_to_tsvector(ARRAY({LABEL_TERMS}))"


class _Matches(Func):
    output_field = BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        # Another column of the entry tells what its table is called in this query.
        sibling, query = self.source_expressions
        sql, parameters = compiler.compile(query)
        table = compiler.compile(sibling)[0].rpartition(".")[0]
        return f"{table}.words @@ {sql}::tsquery", parameters


class PostgreSQLIndex(TextIndex):
    AND, OR = " & ", " | "

    def write(self, documents: Mapping[int, Document]) -> None:
        self._update(
            f"new.words::tsvector || {_LABELS} "
            "FROM unnest(%s::bigint[], %s::text[]) AS new (id, words) WHERE entry.id = new.id",
            [list(documents), list(map(_vector, documents.values()))],
        )

    def relabelled(self, entry_ids: Sequence[int]) -> None:
        every = [f"0{label}{ending}" for label in ("", *LABELS) for ending in (SOUND, MOMENT)]
        self._update(
            f"ts_delete(words, %s::text[]) || {_LABELS} WHERE id = ANY(%s) AND length(words) > 0",
            [every, list(entry_ids)],
        )

    def remove(self, entry_ids: Sequence[int]) -> None:
        """Nothing: the words go with their row."""

    def lacking(self) -> Q:
        return Q(RawSQL("length(words) = 0", [], BooleanField()))

    def if_it_helps(self, condition: Q) -> Q:
        return condition

    def _update(self, words: str, parameters: list[list[Any]]) -> None:
        if all(parameters):
            with self.connection.cursor() as cursor:
                cursor.execute(f"UPDATE soundsearch_entry entry SET words = {words}", parameters)

    def _phrase(self, stems: Phrase) -> str:
        return "(" + " <-> ".join(map(_lexeme, stems)) + ")"

    def _matches(self, query: str, path: str) -> Q:
        return Q(_Matches(F(f"{path}downloads"), Value(query)))


def _vector(document: Document) -> str:
    return " ".join(f"{_lexeme(stem)}:{place}" for place, stem in enumerate(document.terms, 1))


def _lexeme(stem: str) -> str:
    return "'" + stem.replace("\\", "\\\\").replace("'", "''") + "'"
