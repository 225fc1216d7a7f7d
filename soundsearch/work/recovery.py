"""Take over the work of a worker that died. No message can say so, so live workers look."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from billiard.process import current_process
from celery import signals
from django.db import connections
from django.db.models import Q, QuerySet
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.models import Job, QueryFile, SiteClass, State, TrainedModel, reading_primary
from soundsearch.models.categories import stored_tree
from soundsearch.work import jobs, publishing

logger = logging.getLogger(__name__)
_LOOKS_A_TIMEOUT = 5
_running_tasks: set[str] = set()


@dataclass
class _Backlog:
    """Work whose message a worker may have prefetched, and taken with it when it died."""

    rows: Callable[[], QuerySet[Any]]
    """What is waiting. The first row changes as the work advances."""
    publish: Callable[[Any], object]
    _first: Any = None
    _since: float = 0
    _patience: float = 0

    def publish_if_stalled(self) -> None:
        first, now = self.rows().order_by("pk").first(), time.monotonic()
        if first != self._first:
            self._first, self._since, self._patience = first, now, options().WORKER_TIMEOUT
        elif first and not _running_tasks and now - self._since > self._patience:
            self.publish(first)
            # The messages may only be in a queue that nobody serves, so they must not pile up.
            self._since, self._patience = now, 2 * self._patience


def _backlogs() -> list[_Backlog]:
    files = QueryFile.objects.filter(state=State.PENDING, taken_at=None)
    classes = SiteClass.objects.filter(Q(applied_up_to__isnull=False) | Q(published=True, space=""))
    models = TrainedModel.objects.filter(state=TrainedModel.State.QUEUED)

    def send(name: str, _first: Any) -> None:
        publishing.send(name, [()])

    return [
        _Backlog(
            lambda: jobs.available().filter(published__in=[True]).values_list("pk"),
            lambda _first: publishing.republish(),
        ),
        _Backlog(lambda: files.values_list("pk"), partial(send, "soundsearch.analyse_examples")),
        _Backlog(
            lambda: classes.values_list("pk", "applied_up_to"),
            partial(send, "soundsearch.apply_classes"),
        ),
        _Backlog(
            lambda: stored_tree().exclude(applied_up_to=None).values_list("applied_up_to"),
            partial(send, "soundsearch.apply_categories"),
        ),
        _Backlog(
            lambda: models.values_list("pk"),
            lambda first: publishing.send("soundsearch.train", [first]),
        ),
    ]


@reading_primary()
def recover() -> None:
    """Publish jobs whose lease has run out, their worker's prefetched ones, and unsent ones."""
    expired = Job.objects.filter(holder__isnull=False, available_at__lt=timezone.now())
    entry_ids = list(expired.values_list("pk", flat=True))
    # The leases are cleared only once the broker has the jobs, so a failure is tried again.
    if entry_ids and publishing.republish() and publishing.announce(entry_ids):
        expired.filter(pk__in=entry_ids).update(holder=None)
    publishing.top_up()  # The broker may have refused a message, with no task left to notice.


@reading_primary()
def _watch() -> None:
    backlogs = _backlogs()
    while True:
        time.sleep(options().WORKER_TIMEOUT / _LOOKS_A_TIMEOUT)
        try:
            recover()
            for backlog in backlogs:
                backlog.publish_if_stalled()
        except Exception as error:  # The database may be down for a while.
            logger.warning("Could not look for abandoned jobs (%r).", error)
        finally:
            connections.close_all()


def _start() -> None:
    threading.Thread(target=_watch, name="soundsearch-recovery", daemon=True).start()


@signals.task_prerun.connect
def _task_started(task_id: str, **kwargs: Any) -> None:
    _running_tasks.add(task_id)


@signals.task_postrun.connect
def _task_ended(task_id: str, **kwargs: Any) -> None:
    _running_tasks.discard(task_id)


@signals.worker_process_init.connect
def _in_a_pool_process(**kwargs: Any) -> None:
    # One watcher a worker is enough. It is not in the parent, where a thread makes forks unsafe.
    if not getattr(current_process(), "index", 0):
        _start()


@signals.worker_ready.connect
def _in_a_worker_without_processes(sender: Any, **kwargs: Any) -> None:
    if not type(sender.pool).__module__.endswith((".prefork", ".solo")):
        _start()
