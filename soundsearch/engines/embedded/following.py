"""Keep this process's table in step with the database. Threads do all that takes long."""

import logging
import threading
import time
from functools import reduce
from itertools import islice
from typing import Any

from django.db import connections
from django.utils.translation import gettext as _

from soundsearch.engines import documents
from soundsearch.engines.background import Background
from soundsearch.engines.base import Unavailable
from soundsearch.engines.cursor import Cursor
from soundsearch.engines.embedded import file
from soundsearch.engines.embedded.table import Table
from soundsearch.models import Entry, database

logger = logging.getLogger(__name__)

SMALL_LIBRARY = 20_000
"""A request may read this many entries, in a second at most. So a host's tests need no thread."""
BACKLOG = 200
"""In a larger library, a request reads no more changes than this."""
COMPACT_AFTER, _COMPACT_SHARE = 4000, 0.02
_MOST_REPLAYED = 200_000
"""The file is also written anew after so many changes, since each new process must read them."""
FIRST_WAIT_SECONDS, _REST_SECONDS = 1.5, 5
_SEARCH_SECONDS = 0.1
"""The threads that catch up leave the interpreter to a search for this long."""


class LocalIndex:
    def __init__(self, version: Any) -> None:
        self._version, self._path = version, file.location(version)
        self._table: Table | None = None
        self._stamp: object = None
        """Of the file as it was last read."""
        self._lock = threading.RLock()
        self._renewal = Background(lambda: self._renew(wait=False), _REST_SECONDS)
        self._catching_up = Background(self._catch_up, rest=0)
        self._searched_at = 0.0

    def current(self, *, patient: bool = False) -> Table:
        if (table := self._for_a_request(patient)) is None:
            if patient:
                self._renew(wait=True)
            else:
                self._renewal.start()
                self._renewal.wait(FIRST_WAIT_SECONDS)
            table = self._for_a_request(patient)
        if table is None:
            raise Unavailable(_("The search index is being built. Please try again in a minute."))
        if _is_due(table) or file.stamp(self._path) not in (self._stamp, None):
            self._renewal.start()
        return table

    def rebuild(self) -> None:
        """Raises `OSError` if the file cannot be written."""
        with file.locked(self._path, wait=True):
            self._write(_built().compacted())

    def _for_a_request(self, patient: bool) -> Table | None:
        self._keep_up(patient)
        if table := self._intact():
            return table
        with self._lock:
            if not self._table and file.stamp(self._path) != self._stamp:
                self._load(in_full=patient)
            if not self._table and not Entry.objects.using(database())[SMALL_LIBRARY:].exists():
                self._table = _built()
            return self._table

    def _keep_up(self, patient: bool) -> None:
        is_small = self._table and len(self._table.alive) <= SMALL_LIBRARY
        limit = SMALL_LIBRARY if is_small else BACKLOG
        self._searched_at = time.monotonic()
        if patient:
            while not self._follow(documents.BATCH, in_part=True):
                pass
            return
        is_behind = self._catching_up.is_busy or not self._follow(limit, in_part=False)
        if is_behind and not self._renewal.is_busy:
            # In a bulk change, a list that lags is better than a slow one.
            self._catching_up.start()

    def _intact(self) -> Table | None:
        if (table := self._table) and not table.is_intact():
            with self._lock:
                if self._table is table:
                    self._table = self._stamp = None
            return self._intact()
        return table

    def _catch_up(self) -> None:
        """It stops once a renewal has begun, which reads the same changes."""
        while not (self._follow(5 * BACKLOG, in_part=True) or self._renewal.is_busy):
            pass

    def _give_way(self) -> None:
        """Some work follows each pause, so even a process that is always searching catches up."""
        if self._table and (self._catching_up.is_this_thread or self._renewal.is_this_thread):
            time.sleep(max(self._searched_at + _SEARCH_SECONDS - time.monotonic(), 0))

    def _follow(self, limit: int, *, in_part: bool) -> bool:
        """Tells whether it has come to the end of the log, or to a log that is not the table's."""
        with self._lock:
            if (table := self._intact()) is None:
                return True
            if (news := table.cursor.news(limit)) is None:
                # The file may be from before a rollback or a restore.
                self._table = self._stamp = None
                return True
            if news.cursor != table.cursor and (news.is_complete or in_part):
                self._table = table.updated(news, self._give_way)
            return news.is_complete

    def _renew(self, *, wait: bool) -> None:
        """Take up a new file, or write one if that is due and no other process is at it."""
        if self._table is None or file.stamp(self._path) != self._stamp:
            self._load()
        if self._table and not _is_due(self._table):
            return
        with file.locked(self._path, wait=wait) as is_free:
            if is_free and file.stamp(self._path) != self._stamp:
                self._load()
            if is_free and (self._table is None or _is_due(self._table)):
                table = (self._read() or _built()).compacted()
                try:
                    self._write(table)
                except OSError as error:
                    logger.warning("Keeping the search index in memory: %s", error)
                    self._take(table, file.stamp(self._path))

    def _load(self, *, in_full: bool = True) -> None:
        stamp = file.stamp(self._path)
        self._take(self._read(in_full=in_full), stamp)

    def _take(self, table: Table | None, stamp: object) -> None:
        with self._lock:
            self._table, self._stamp = table or self._intact(), stamp

    def _read(self, *, in_full: bool = True) -> Table | None:
        """The file with the changes since. None if the log does not reach back to it."""
        table = file.read(self._path, self._version) if self._path else None
        if table is None or table.cursor.news(1) is None:
            return None
        batches = islice(table.cursor.catch_up(SMALL_LIBRARY + 1), None if in_full else 1)
        return reduce(lambda old, news: old.updated(news, self._give_way), batches, table)

    def _write(self, table: Table) -> None:
        if self._path is None:
            raise OSError("There is no folder for it that this user may write to.")
        # Another process cannot see what this transaction has not committed.
        if not connections[database()].get_autocommit():
            self._take(table, file.stamp(self._path))
            return
        file.write(self._path, table, self._version)
        self._load()


def _built() -> Table:
    return reduce(Table.extended, documents.every_batch(), Table.empty(Cursor.now()))


def _is_due(table: Table) -> bool:
    is_behind = table.sealed > 0 and table.cursor.last - table.sealed_at > _MOST_REPLAYED
    return is_behind or table.unsealed > max(COMPACT_AFTER, _COMPACT_SHARE * len(table.alive))
