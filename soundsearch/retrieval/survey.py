"""One scan of a query's matches, which stops at a limit, counts them, and may rank them too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import BooleanField, ExpressionWrapper, F, IntegerField, Value

from soundsearch.retrieval.matching import MOMENTS_A_RECORDING, Pool

Row = Sequence[Any]
# Room for the long sounds, which a scan counts beside the short ones.
_SCAN_FACTOR = 1.6


@dataclass(frozen=True)
class Peek:
    """Asks for these columns of the `count` short matches that have the highest values in them."""

    columns: Sequence[Any]
    count: int


@dataclass(frozen=True)
class Survey:
    groups: list[Row]
    """A label, whether they are short enough, the recording if they are moments, and how many."""
    is_partial: bool
    has_all_short: bool
    leaders: list[Row] | None
    """The answer to a `Peek`, if the scan saw every short match."""

    @cached_property
    def _by_label(self) -> dict[tuple[str, bool], list[tuple[int | None, int]]]:
        grouped = defaultdict(list)
        for label, is_short, recording, rows in self.groups:
            grouped[label, is_short].append((recording, rows))
        return grouped

    def count(self, labels: Sequence[str] | None = None, *, short: bool = True) -> int:
        found: dict[int | None, int] = defaultdict(int)
        for (label, is_short), groups in self._by_label.items():
            if is_short == short and (labels is None or label in labels):
                for recording, rows in groups:
                    found[recording] += rows
        sounds = found.pop(None, 0)
        return sounds + sum(map(min, found.values(), repeat(MOMENTS_A_RECORDING)))


def survey(pool: Pool, cap: int, peek: Peek | None = None) -> Survey:
    """Sees all the short matches, or more than `cap` of them."""
    most = round(_SCAN_FACTOR * cap)
    groups, leaders = _scan(pool, most, peek)
    if _size(groups) <= most:
        return Survey(groups, is_partial=False, has_all_short=True, leaders=leaders)
    long = [group for group in groups if not group[1]]
    if _size(groups) - _size(long) <= cap:  # The long ones crowded the short out of the scan.
        groups, leaders = _scan(pool.narrowed(pool.short), cap, peek)
        groups += long
    has_all_short = _size(groups) - _size(long) <= cap
    return Survey(groups, True, has_all_short, leaders if has_all_short else None)


def _size(groups: Sequence[Row]) -> int:
    return sum(group[-1] for group in groups)


def _scan(pool: Pool, most: int, peek: Peek | None) -> tuple[list[Row], list[Row] | None]:
    """Of at most one row more than `most`. Visiting a row is the cost, so each is visited once."""
    peeked = {f"peek{n}": column for n, column in enumerate(peek.columns if peek else ())}
    sample = pool.wanted.values(
        "label",
        short=ExpressionWrapper(pool.short, BooleanField()),
        recording=F("entry_id") if pool.holds_moments else Value(None, IntegerField()),
        **peeked,
    )
    if not (pool.words or pool.labels or pool.holds_moments):
        sample = sample.order_by("sound_id")  # In an index's order, all could be of one label.
    try:
        rows, parameters = sample[: most + 1].query.get_compiler(sample.db).as_sql()
    except EmptyResultSet:
        return [], [] if peek else None
    # The ORM cannot group the rows of a slice.
    sql = (
        f"WITH sample AS ({rows}) SELECT label, short, recording, count(*)"
        f"{', NULL' * len(peeked)} FROM sample GROUP BY 1, 2, 3"
    )
    if peek:
        sql += (
            f" UNION ALL SELECT * FROM (SELECT label, short, recording, 0, {', '.join(peeked)} "
            f"FROM sample WHERE short AND (SELECT count(*) FROM sample) <= {most:d} "
            f"ORDER BY {' DESC, '.join(peeked)} DESC LIMIT {peek.count:d}) leaders"
        )
    with connections[sample.db].cursor() as cursor:
        cursor.execute(sql, parameters)
        found = cursor.fetchall()
    groups = [row[:4] for row in found if row[3]]
    return groups, [row[4:] for row in found if not row[3]] if peek else None
