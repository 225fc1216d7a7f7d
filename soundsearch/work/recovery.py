"""Take over the work of a worker that died. No message can say so, so live workers look."""

import logging
import threading
import time
from typing import Any

from billiard.process import current_process
from celery import signals
from django.db import connections
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.models import Job, reading_primary
from soundsearch.work import publishing

logger = logging.getLogger(__name__)
_LOOKS_A_TIMEOUT = 5


@reading_primary()
def recover() -> None:
    """Publish jobs whose lease has run out, their worker's prefetched ones, and unsent ones."""
    expired = Job.objects.filter(holder__isnull=False, available_at__lt=timezone.now())
    entry_ids = list(expired.values_list("pk", flat=True))
    # The leases are cleared only once the broker has the jobs, so a failure is tried again.
    if entry_ids and publishing.republish() and publishing.announce(entry_ids):
        expired.filter(pk__in=entry_ids).update(holder=None)
    publishing.top_up()  # The broker may have refused a message, with no task left to notice.


def _watch() -> None:
    while True:
        time.sleep(options().WORKER_TIMEOUT / _LOOKS_A_TIMEOUT)
        try:
            recover()
        except Exception as error:  # The database may be down for a while.
            logger.warning("Could not look for abandoned jobs (%r).", error)
        finally:
            connections.close_all()


def _start() -> None:
    threading.Thread(target=_watch, name="soundsearch-recovery", daemon=True).start()


@signals.worker_process_init.connect
def _in_a_pool_process(**kwargs: Any) -> None:
    # One watcher a worker is enough. It is not in the parent, where a thread makes forks unsafe.
    if not getattr(current_process(), "index", 0):
        _start()


@signals.worker_ready.connect
def _in_a_worker_without_processes(sender: Any, **kwargs: Any) -> None:
    if not type(sender.pool).__module__.endswith((".prefork", ".solo")):
        _start()
