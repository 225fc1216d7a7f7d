"""How the app reads and writes, so that the host's own transactions never fail because of it."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

from django.apps import apps
from django.db import OperationalError, connections, models, router, transaction

_Row = TypeVar("_Row", bound=models.Model)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.004, 0.06
_is_reading_primary = ContextVar("is_reading_primary", default=False)


def database() -> str:
    return router.db_for_write(apps.get_model("soundsearch", "Entry"))


@contextmanager
def atomic() -> Iterator[None]:
    """A transaction for writing. On SQLite it begins with the whole lock."""
    connection = connections[database()]
    with ExitStack() as stack:
        # The wrapper must be gone before the commit's callbacks begin transactions of their own.
        with connection.execute_wrapper(_begin_exclusively) if _needs_lock() else nullcontext():
            stack.enter_context(transaction.atomic(connection.alias))
        yield


def _begin_exclusively(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    """Begin a SQLite transaction with the whole lock, and hold no part of it while waiting.

    SQLite's own way of waiting keeps the write lock until the readers have left. A reader that
    then wants to write, as a save in the admin does, fails at once with "database is locked".
    """
    if not sql.startswith("BEGIN"):
        return execute(sql, params, many, context)

    def run(statement: str) -> Any:
        return execute(statement, None, False, context).fetchall()

    [[milliseconds]] = run("PRAGMA busy_timeout")
    deadline, pause = time.monotonic() + milliseconds / 1000, _FIRST_PAUSE_SECONDS
    run("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                return run("BEGIN EXCLUSIVE")
            except OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(random.uniform(0.5, 1) * pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
    finally:
        run(f"PRAGMA busy_timeout = {milliseconds:d}")


def _locked() -> AbstractContextManager[None]:
    """For one statement, which needs no transaction except to take SQLite's lock."""
    return atomic() if _needs_lock() else nullcontext()


def _needs_lock() -> bool:
    return connections[database()].vendor == "sqlite" and transaction.get_autocommit(database())


class LockingQuerySet(models.QuerySet[_Row]):
    """Every write takes its lock as `atomic` does, also outside a transaction."""

    def update(self, **values: Any) -> int:
        with _locked():
            return super().update(**values)

    def create(self, **values: Any) -> _Row:
        with _locked():
            return super().create(**values)

    def delete(self) -> tuple[int, dict[str, int]]:
        with atomic():
            return super().delete()

    def bulk_create(self, *rows: Any, **options: Any) -> list[_Row]:
        with atomic():
            return super().bulk_create(*rows, **options)


def let_others_write() -> None:
    """Call between the transactions of a long job. SQLite has one lock, and no queue for it.

    A waiting writer tries again every 100 ms at most, so a shorter pause could pass it by.
    """
    if connections[database()].vendor == "sqlite":
        time.sleep(0.11)


def commits_by_hand(using: str | None = None) -> bool:
    """Whether the host has turned autocommit off. Django then never tells when it commits."""
    connection = connections[using or database()]
    if connection.in_atomic_block:
        return not connection.commit_on_exit
    return not connection.get_autocommit()


def after_commit(action: Callable[[], object], using: str | None = None) -> None:
    """As `transaction.on_commit`. With autocommit off, act now, inside the host's transaction."""
    using = using or database()
    if commits_by_hand(using):
        action()
    else:
        transaction.on_commit(action, using)


class _PrimaryRouter:
    """Has no opinion outside `reading_primary`, so the host's own queries go where they did."""

    def db_for_read(self, model: type[models.Model], **hints: Any) -> str | None:
        return router.db_for_write(model, **hints) if _is_reading_primary.get() else None


_PRIMARY_ROUTER = _PrimaryRouter()


@contextmanager
def reading_primary() -> Iterator[None]:
    """Read nothing from a replica, which may lag. `using()` would miss prefetches and getters."""
    if router.routers and router.routers[0] is not _PRIMARY_ROUTER:
        router.routers = [_PRIMARY_ROUTER, *router.routers]
    token = _is_reading_primary.set(True)
    try:
        yield
    finally:
        _is_reading_primary.reset(token)


def without_request_transaction(patterns: list[Any]) -> list[Any]:
    """Opt these URLs' views out of `ATOMIC_REQUESTS`, under which a search would hold a lock."""
    for pattern in patterns:
        if pattern.callback:
            for alias in connections:
                transaction.non_atomic_requests(alias)(pattern.callback)
    return patterns
