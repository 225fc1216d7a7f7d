"""A place in the log of changes, which notices slow commits, rollbacks and restores."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import Any

from django.db import connections
from django.db.models import Max
from django.utils import timezone

from soundsearch.models import Change, Entry, database
from soundsearch.models.changes import own_nonces, record

KEPT_CHANGES, KEPT_FOR = 200_000, timedelta(days=30)
_LOOK_BACK, _LONG_LOOK_BACK, _MOST_ANCHORS = 10_000, 2_000_000, 200
_LOG = Change._meta.db_table
_ROWS = f"SELECT id, nonce, entry_id, deleted_sound, is_count FROM {_LOG}"
# A transaction locks the table before it takes an id, and until its commit can be seen.
_IS_SETTLED = f"""
    SELECT current_setting('transaction_isolation') = 'read committed' AND NOT EXISTS (
        SELECT FROM pg_locks WHERE relation = '{_LOG}'::regclass AND mode = 'RowExclusiveLock'
        AND pid IS DISTINCT FROM pg_backend_pid()
    )
"""

Gap = tuple[int, int]
"""The first and last of some missing ids, which PostgreSQL hands out before their commit."""


@dataclass(frozen=True)
class News:
    changes: list[tuple[int | None, str, bool | None]]
    """Each is an entry's id, the host's key if its sound was deleted, and `Change.is_count`."""
    cursor: "Cursor"
    is_complete: bool

    @property
    def entry_ids(self) -> list[int]:
        """Of the entries of which more than the download count has changed."""
        return sorted({pk for pk, _, is_count in self.changes if pk and not is_count})

    @property
    def counted_ids(self) -> list[int]:
        return sorted({pk for pk, _, is_count in self.changes if pk and is_count})


@dataclass(frozen=True)
class Cursor:
    anchors: tuple[tuple[int, int], ...] = ()
    """Ids and nonces of rows that must still be there. The last is the newest row seen."""
    gaps: tuple[Gap, ...] = ()

    @classmethod
    def now(cls) -> "Cursor":
        """Take this before reading the entries, so that no change falls between the two."""
        changes = Change.objects.using(database())
        if not changes.exists() and Entry.objects.using(database()).exists():
            record([None])
        is_settled = _is_settled()
        newest = changes.aggregate(last=Max("pk"))["last"] or 0
        # An open transaction may hold ids from long before the newest.
        start = max(newest - (_LOOK_BACK if is_settled else _LONG_LOOK_BACK), 0)
        recent = changes.filter(pk__gt=start, pk__lte=newest).order_by("pk")
        return cls()._after(list(recent.values_list("pk", "nonce")), start)

    @classmethod
    def from_json(cls, data: Any) -> "Cursor":
        return cls(tuple(map(tuple, data["anchors"])), tuple(tuple(g[:2]) for g in data["gaps"]))

    @property
    def last(self) -> int:
        return self.anchors[-1][0] if self.anchors else 0

    def news(self, limit: int) -> News | None:
        """What has changed since. None if the database no longer has the history that this saw."""
        # If nobody is writing now, what the reads below do not find was rolled back.
        is_settled = bool(self.gaps) and _is_settled()
        # Every search asks this, and the ORM would take longer over it than the database.
        with connections[database()].cursor() as cursor:

            def fetch(sql: str, *parameters: Any) -> list[Any]:
                cursor.execute(sql, parameters)
                return list(cursor.fetchall())

            rows = fetch(f"{_ROWS} WHERE id >= %s ORDER BY id LIMIT %s", self.last, limit + 1)
            if self.gaps:
                gaps = "unnest(%s::bigint[], %s::bigint[]) AS gap (low, high)"
                lows, highs = map(list, zip(*self.gaps, strict=True))
                rows += fetch(f"{_ROWS} JOIN {gaps} ON id BETWEEN low AND high", lows, highs)
            is_complete = len(rows) <= limit
            if earlier := [str(int(pk)) for pk, _ in self.anchors[:-1]]:
                rows += fetch(f"{_ROWS} WHERE id IN ({', '.join(earlier)})")
        known = dict(self.anchors)
        if not set(self.anchors) <= {row[:2] for row in rows} or (rows and not known):
            return None
        new = sorted(row for row in rows if row[0] not in known)
        after = replace(self, gaps=()) if is_settled else self
        after = after._after([row[:2] for row in new], self.last) if new else after
        return News([row[2:] for row in new], after, is_complete)

    def catch_up(self, limit: int) -> Iterator[News]:
        """In batches, as far as the log's end. It does not wait for a busy log to fall silent."""
        news = self.news(limit)
        while news and news.changes:
            yield news
            news = None if news.is_complete else news.cursor.news(limit)

    def _after(self, rows: list[tuple[int, int]], last: int) -> "Cursor":
        connection, ids = connections[database()], [pk for pk, _ in rows]
        spans = [*self.gaps, (last + 1, max(ids, default=0))]
        gaps = () if connection.vendor == "sqlite" else tuple(_missing(spans, ids))
        anchors = {max([*self.anchors[-1:], *rows])} if rows else set()
        if not connection.get_autocommit():
            # This transaction may still be rolled back, and its changes with it.
            own = set(own_nonces())
            anchors |= {*self.anchors, *{n: (pk, n) for pk, n in rows if n in own}.values()}
        return Cursor(tuple(sorted(anchors)[-_MOST_ANCHORS:]), gaps)


def _is_settled() -> bool:
    """Whether every id that has been handed out so far is committed or rolled back."""
    if connections[database()].vendor == "sqlite":
        return True
    with connections[database()].cursor() as cursor:
        cursor.execute(_IS_SETTLED)
        return bool(cursor.fetchone()[0])


def _missing(spans: list[Gap], ids: list[int]) -> Iterator[Gap]:
    """What is left of the spans without these sorted ids."""
    for first, last in spans:
        within = ids[bisect_left(ids, first) : bisect_right(ids, last)]
        for before, after in pairwise([first - 1, *within, last + 1]):
            if after - before > 1:
                yield before + 1, after - 1


def prune() -> None:
    """An index that has fallen behind all that is kept is built anew."""
    newest = Change.objects.aggregate(last=Max("pk"))["last"] or 0
    old = Change.objects.filter(made_at__lt=timezone.now() - KEPT_FOR)
    # On a quiet site, a recent cursor still points at the last of the old rows.
    last = min(old.aggregate(last=Max("pk"))["last"] or 0, newest - KEPT_CHANGES)
    if (unneeded := old.filter(pk__lt=last)).exists():
        unneeded.delete()
