"""Look up many ids in one query. The ORM's `in` takes longer to prepare than to run."""

from collections.abc import Iterable

from django.db import connections
from django.db.models.expressions import RawSQL

from soundsearch.models.transactions import database

_LISTS = {
    "sqlite": ("SELECT value FROM json_each(%s)", "[{}]"),
    "postgresql": ("SELECT unnest(%s::bigint[])", "{{{}}}"),
}


def id_list(ids: Iterable[int]) -> RawSQL:
    """For `pk__in`, with no limit on the number."""
    sql, brackets = _LISTS[connections[database()].vendor]
    return RawSQL(sql, [brackets.format(",".join(map(str, ids)))])
