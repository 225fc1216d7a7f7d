"""Look up many ids in one query. The ORM's `in` takes longer to prepare than to run."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.apps import apps
from django.db import connections
from django.db.models import Aggregate, IntegerField, QuerySet, TextField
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


class _Joined(Aggregate):
    function, output_field = "group_concat", TextField()

    def as_postgresql(self, *arguments: Any) -> Any:
        return self.as_sql(*arguments, template="string_agg(%(expressions)s::text, ',')")


def id_array(rows: QuerySet[Any]) -> np.ndarray:
    """The ids of the app's own rows. As one text, they arrive several times as fast as rows."""
    return np.fromstring(rows.aggregate(ids=_Joined("pk"))["ids"] or "", np.int64, sep=",")


def has_integer_keys() -> bool:
    key: Any = apps.get_model("soundsearch", "Entry")._meta.get_field("sound")
    # A child model's key is a link to its parent's.
    while key.is_relation:
        key = key.target_field
    return isinstance(key, IntegerField)
