"""Keep this process's table in step with the database."""

import logging
import threading
from contextlib import nullcontext, suppress
from functools import reduce
from pathlib import Path
from typing import Any

from django.db import connections
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from soundsearch.engines import documents
from soundsearch.engines.background import Background
from soundsearch.engines.base import Unavailable
from soundsearch.engines.cursor import Cursor, News
from soundsearch.engines.embedded import file
from soundsearch.engines.embedded.table import Table
from soundsearch.models import Entry, database

logger = logging.getLogger(__name__)

IN_REQUEST = 20_000
"""A request reads at most this many entries, which takes about a second. A thread does more."""
COMPACT_AFTER = 4000
FIRST_WAIT_SECONDS = 1.5
_REST_SECONDS = 5


class LocalIndex:
    def __init__(self, version: Any) -> None:
        self._version, self._path = version, file.location()
        self._table: Table | None = None
        self._stamp: object = None
        self._lock = threading.Lock()
        self._renewal = Background(lambda: self.renew(wait=False), _REST_SECONDS)

    def current(self, *, patient: bool = False) -> Table:
        if table := self._caught_up():
            return table
        if patient:
            self.renew(wait=True)
        else:
            self._renewal.wait(FIRST_WAIT_SECONDS)
        if table := self._caught_up():
            return table
        raise Unavailable(_("The search index is being built. Please try again in a minute."))

    def rebuild(self) -> None:
        self.renew(wait=True, from_scratch=True)

    def renew(self, *, wait: bool, from_scratch: bool = False) -> Table | None:
        """Write a new file. Returns None if another process is doing so, unless told to `wait`."""
        try:
            with _lock_for(self._path, wait):
                stored = None if from_scratch else self._read()
                table = _replayed(stored) or _built()
                if table is not stored:
                    table = table.compacted()
                    self._store(table)
                return table
        except Timeout:
            return None

    def _caught_up(self) -> Table | None:
        with self._lock:
            if (stamp := _stamp(self._path)) and stamp != self._stamp:
                # In a deployment, the file may already be of the next version.
                self._stamp, self._table = stamp, self._read() or self._table
            elif self._table and (news := self._table.cursor.news(IN_REQUEST)) is not None:
                return self._applied(self._table, news)
            elif self._table:  # The file may be from before the histories parted.
                self._table = self._read()
            if self._table and (news := self._table.cursor.news(IN_REQUEST)) is not None:
                return self._applied(self._table, news)
            self._table = None
            return self._started_afresh()

    def _applied(self, table: Table, news: News) -> Table | None:
        if not news.is_complete:
            if len(table.alive) <= IN_REQUEST:
                return self._started_afresh()
            # In a bulk change to a large library, a list that lags is better than none.
            self._renewal.start()
            return table
        if news.changes:
            table = self._table = table.updated(news.entry_ids, news.cursor)
            self._compact_if_due(table)
        return table

    def _started_afresh(self) -> Table | None:
        if Entry.objects.using(database())[IN_REQUEST:].exists():
            self._renewal.start()
            return None
        table = self._table = _built()
        self._compact_if_due(table)
        return table

    def _compact_if_due(self, table: Table) -> None:
        if table.unsealed <= COMPACT_AFTER:
            return
        if len(table.alive) > IN_REQUEST + COMPACT_AFTER:
            self._renewal.start()
            return
        self._table = table.compacted()
        # Another process cannot see what this transaction has not committed.
        if self._path and connections[database()].get_autocommit():
            with suppress(Timeout, OSError), _lock_for(self._path, wait=False):
                file.write(self._path, self._table, self._version)

    def _read(self) -> Table | None:
        return file.read(self._path, self._version) if self._path else None

    def _store(self, table: Table) -> None:
        try:
            if self._path and connections[database()].get_autocommit():
                file.write(self._path, table, self._version)
                return
        except OSError as error:
            logger.warning(
                "Cannot write %s (%s). Keeping it in memory.", self._path, error.strerror
            )
        with self._lock:
            self._table, self._stamp = table, _stamp(self._path)


def _built() -> Table:
    return reduce(Table.extended, documents.every_batch(), Table.empty(Cursor.now()))


def _replayed(table: Table | None) -> Table | None:
    """None if the log no longer reaches back to it, or if building anew is quicker."""
    news = table.cursor.news(len(table.alive)) if table else None
    if table is None or news is None or not news.is_complete:
        return None
    return table.updated(news.entry_ids, news.cursor) if news.changes else table


def _stamp(path: Path | None) -> object:
    with suppress(OSError):
        if path:
            facts = path.stat()
            return facts.st_ino, facts.st_size, facts.st_mtime_ns
    return None


def _lock_for(path: Path | None, wait: bool) -> Any:
    if path:
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.with_suffix(".lock").touch()
            return FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0)
    return nullcontext()
