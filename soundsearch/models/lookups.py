"""Look up many ids in one query. The ORM's `in` takes longer to prepare than to run."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.db import connections
from django.db.models import IntegerField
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


def has_integer_keys() -> bool:
    key: Any = apps.get_model("soundsearch", "Entry")._meta.get_field("sound")
    # A child model's key is a link to its parent's.
    while key.is_relation:
        key = key.target_field
    return isinstance(key, IntegerField)
