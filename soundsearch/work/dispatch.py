"""Publish tasks, best effort: a broker that is down never fails or stalls the caller."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from celery import current_app

from soundsearch.conf import options
from soundsearch.models import Job, database

logger = logging.getLogger(__name__)

# A backfill keeps only this many messages in the broker, so the host's own tasks never queue
# behind a million of ours.
WINDOW = 32
_PATIENCE_SECONDS = 1.0
_REST_SECONDS = 5.0

_resting_until = 0.0
_eager_calls: ContextVar[deque[tuple[Any, Any]] | None] = ContextVar("eager_calls", default=None)


def announce(entry_ids: Sequence[int], *, countdown: float | None = None) -> bool:
    """Publish these jobs. If that fails they stay pending, for `top_up` or the reconcile."""
    if not entry_ids:
        return True
    jobs = Job.objects.filter(pk__in=entry_ids)
    jobs.update(published=True)
    sent = send("soundsearch.analyse", [(pk,) for pk in entry_ids], countdown=countdown)
    if not sent:
        jobs.update(published=False)
    return sent


def top_up() -> bool:
    """Refill the window with the most urgent jobs. Every finished task calls this."""
    jobs = Job.objects.using(database())
    room = WINDOW - jobs.filter(published__in=[True], attempts=0)[:WINDOW].count()
    if room < WINDOW / 2:
        return True
    waiting = jobs.filter(published__in=[False]).order_by("priority", "entry")
    return announce(list(waiting.values_list("pk", flat=True)[:room]))


def republish() -> bool:
    """Assume that the broker lost every message. One delivered twice does no harm."""
    Job.objects.filter(published__in=[True]).update(published=False)
    return top_up()


def send(name: str, calls: Sequence[tuple[Any, ...]], *, countdown: float | None = None) -> bool:
    """Publish a task once for each tuple of arguments, and tell whether the broker took them."""
    global _resting_until
    task: Any = current_app.tasks[name]
    if task.app.conf.task_always_eager:
        # Nothing can wait here, so a delayed task is left to the reconcile, like a lost one.
        return bool(countdown) or _run_eagerly(task, calls)
    if time.monotonic() < _resting_until:
        return False
    routing = {"queue": queue} if (queue := options().QUEUE) else {}
    sent = threading.Event()

    def publish() -> None:
        try:
            with task.app.connection_for_write() as connection:
                if connection.transport.driver_type == "redis":  # Others reject these options.
                    timeouts = {"socket_timeout": 1, "socket_connect_timeout": 1}
                    connection.transport_options = {**connection.transport_options, **timeouts}
                connection.ensure_connection(max_retries=0)
                for arguments in calls:
                    task.apply_async(
                        arguments,
                        connection=connection,
                        retry=False,
                        countdown=countdown,
                        **routing,
                    )
                sent.set()
        except Exception as error:  # Each transport has its own errors.
            logger.warning("The broker did not take %s (%r). The work stays pending.", name, error)

    # Socket timeouts do not cover name look-ups or every transport. A thread's deadline does.
    started, thread = time.monotonic(), threading.Thread(target=publish, daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS + 0.02 * len(calls))
    if not sent.is_set() and time.monotonic() - started > _PATIENCE_SECONDS / 5:
        # Otherwise a request that saves ten sounds would wait ten times.
        _resting_until = time.monotonic() + _REST_SECONDS
    return sent.is_set()


def _run_eagerly(task: Any, calls: Sequence[tuple[Any, ...]]) -> bool:
    """In a loop, since tasks that publish tasks would otherwise nest as deep as the library."""
    if (waiting := _eager_calls.get()) is not None:
        waiting.extend((task, arguments) for arguments in calls)
        return True
    waiting = deque((task, arguments) for arguments in calls)
    token = _eager_calls.set(waiting)
    try:
        while waiting:
            task, arguments = waiting.popleft()
            task.apply(arguments)
    finally:
        _eager_calls.reset(token)
    return True
