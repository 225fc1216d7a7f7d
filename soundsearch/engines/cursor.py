"""A place in the log of changes, which notices slow commits, rollbacks and restores."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connections
from django.db.models import Max
from django.utils import timezone

from soundsearch.models import Change, Entry, database
from soundsearch.models.changes import own_nonces, record

KEPT_CHANGES, KEPT_FOR = 200_000, timedelta(days=30)
# PostgreSQL hands out an id before its row is committed, so a gap in the ids may yet be filled.
_GAP_SECONDS, _MAX_GAPS = 6 * 3600, 200
_LOOK_BACK = 50_000

Gap = tuple[int, int, float]
"""The first and last missing id, and when they were first missed."""


@dataclass(frozen=True)
class News:
    changes: list[tuple[int | None, str]]
    """Each is an entry's id, and the host's key if its sound was deleted."""
    cursor: "Cursor"
    is_complete: bool

    @property
    def entry_ids(self) -> list[int]:
        return sorted({pk for pk, _ in self.changes if pk})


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
        newest = changes.aggregate(last=Max("pk"))["last"] or 0
        recent = changes.filter(pk__gt=newest - _LOOK_BACK, pk__lte=newest).order_by("pk")
        rows = list(recent.values_list("pk", "nonce"))
        return cls()._after(rows, rows[0][0] - 1 if rows else 0)

    @classmethod
    def from_json(cls, data: Any) -> "Cursor":
        return cls(tuple(map(tuple, data["anchors"])), tuple(map(tuple, data["gaps"])))

    @property
    def last(self) -> int:
        return self.anchors[-1][0] if self.anchors else 0

    def news(self, limit: int) -> News | None:
        """What has changed since. None if the database no longer has the history that this saw."""
        spans = [*((pk, pk) for pk, _ in self.anchors[:-1]), *(gap[:2] for gap in self.gaps)]
        columns = f"SELECT id, nonce, entry_id, deleted_sound FROM {Change._meta.db_table}"
        # Every search asks this, and the ORM would take longer over it than the database.
        with connections[database()].cursor() as cursor:
            cursor.execute(f"{columns} WHERE id >= %s ORDER BY id LIMIT %s", [self.last, limit + 1])
            rows = cursor.fetchall()
            is_complete = len(rows) <= limit
            if spans:
                within = " OR ".join(f"id BETWEEN {first:d} AND {last:d}" for first, last in spans)
                cursor.execute(f"{columns} WHERE {within} ORDER BY id")
                rows = cursor.fetchall() + rows
        known = dict(self.anchors)
        if not set(self.anchors) <= {row[:2] for row in rows} or (rows and not known):
            return None
        new = [row for row in rows if row[0] not in known]
        after = self._after([row[:2] for row in new], self.last) if new else self
        return News([row[2:] for row in new], after, is_complete)

    def catch_up(self, limit: int) -> Iterator[News]:
        """In batches, as far as the log's end. It does not wait for a busy log to fall silent."""
        news = self.news(limit)
        while news and news.changes:
            yield news
            news = None if news.is_complete else news.cursor.news(limit)

    def _after(self, rows: list[tuple[int, int]], last: int) -> "Cursor":
        now, connection = time.time(), connections[database()]
        gaps = [gap for gap in self.gaps if now - gap[2] < _GAP_SECONDS]
        for pk, _ in rows:
            if pk > last + 1 and connection.vendor != "sqlite":
                gaps.append((last + 1, pk - 1, now))
            elif pk < last:
                gaps = [part for gap in gaps for part in _without(gap, pk)]
            last = max(last, pk)
        anchors = {max([*self.anchors[-1:], *rows])} if rows else set()
        if not connection.get_autocommit():
            # This transaction may still be rolled back, and its changes with it.
            own = set(own_nonces())
            anchors |= {*self.anchors, *{n: (pk, n) for pk, n in rows if n in own}.values()}
        return Cursor(tuple(sorted(anchors)[-_MAX_GAPS:]), tuple(gaps[-_MAX_GAPS:]))


def _without(gap: Gap, pk: int) -> list[Gap]:
    first, last, since = gap
    parts = [(first, pk - 1, since), (pk + 1, last, since)] if first <= pk <= last else [gap]
    return [part for part in parts if part[0] <= part[1]]


def prune() -> None:
    """An index that has fallen behind all that is kept is built anew."""
    newest = Change.objects.aggregate(last=Max("pk"))["last"] or 0
    old = Change.objects.filter(made_at__lt=timezone.now() - KEPT_FOR)
    # On a quiet site, a recent cursor still points at the last of the old rows.
    last = min(old.aggregate(last=Max("pk"))["last"] or 0, newest - KEPT_CHANGES)
    if (unneeded := old.filter(pk__lt=last)).exists():
        unneeded.delete()
