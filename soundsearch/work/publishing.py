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
from soundsearch.models.transactions import commits_by_hand

logger = logging.getLogger(__name__)

# A backfill keeps only this many messages in the broker, so the host's own tasks never queue
# behind a million of ours.
WINDOW = 32
_CONNECT_SECONDS, _PUBLISH_SECONDS, _UNHURRIED_SECONDS = 1.0, 5.0, 0.1
_UNCOMMITTED_SECONDS = (1, 30)
_REST_SECONDS = 5.0

_resting_until = 0.0
_eager_calls: ContextVar[deque[tuple[Any, Any]] | None] = ContextVar("eager_calls", default=None)


def announce(entry_ids: Sequence[int], *, countdown: float | None = None) -> bool:
    """Publish these jobs. If that fails they stay pending, for `top_up` or the reconcile."""
    if not entry_ids:
        return True
    jobs = Job.objects.filter(pk__in=entry_ids)
    if commits_by_hand():
        # Nothing tells when the host commits, so workers are asked to look a little later.
        calls = [(pk,) for pk in entry_ids]
        return all(send("soundsearch.analyse", calls, countdown=s) for s in _UNCOMMITTED_SECONDS)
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


def send(
    name: str,
    calls: Sequence[tuple[Any, ...]],
    *,
    countdown: float | None = None,
    urgent: bool = True,
) -> bool:
    """Publish a task once for each tuple of arguments, and tell whether the broker took them.

    What is not `urgent` is left to go out in the background if the broker is slow to answer.
    """
    task: Any = current_app.tasks[name]
    if task.app.conf.task_always_eager:
        # Nothing can wait here, so a delayed task is left to the reconcile, like a lost one.
        return bool(countdown) or _run_eagerly(task, calls)
    if time.monotonic() < _resting_until:
        return False
    try:
        connection = _connection(task.app)
    except Exception as error:  # Each transport has its own errors.
        logger.warning("The broker's settings cannot be used (%r).", error)
        return False
    routing = {"queue": queue} if (queue := options().QUEUE) else {}
    brokers, started = max(len(connection.alt), 1), time.monotonic()
    connected, sent = threading.Event(), threading.Event()

    def publish() -> None:
        try:
            with connection:
                # Each retry goes to the next of the failover URLs.
                connection.ensure_connection(max_retries=brokers - 1, interval_start=0)
                connected.set()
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
            _rest_if_slow(started)

    # Socket timeouts do not cover name look-ups or every transport. A thread's deadline does.
    thread = threading.Thread(target=publish, daemon=True)
    thread.start()
    thread.join(brokers * _CONNECT_SECONDS if urgent else _UNHURRIED_SECONDS)
    if urgent and connected.is_set():
        thread.join(_PUBLISH_SECONDS + 0.02 * len(calls))
    if urgent and not sent.is_set():
        _rest_if_slow(started)
    return sent.is_set()


def _connection(app: Any) -> Any:
    """Not yet connected. This imports the transport, which must not count against the broker."""
    connection = app.connection_for_write()
    if connection.transport.driver_type == "redis":  # Others reject these options.
        timeouts = dict.fromkeys(["socket_timeout", "socket_connect_timeout"], _CONNECT_SECONDS)
        connection.transport_options = {**connection.transport_options, **timeouts}
    return connection


def _rest_if_slow(started: float) -> None:
    """Otherwise a request that saves ten sounds would wait ten times."""
    global _resting_until
    if time.monotonic() - started > _CONNECT_SECONDS / 5:
        _resting_until = time.monotonic() + _REST_SECONDS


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
