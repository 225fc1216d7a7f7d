"""Jobs, and the lease that lets exactly one worker finish each."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import Error, connections
from django.db.models import F, QuerySet
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.models import Entry, Job, Priority, State, changes, database

logger = logging.getLogger(__name__)


def add(entry_ids: Sequence[int], priority: Priority, *, force: bool = False) -> None:
    """Call inside a transaction. A worker that holds one of these jobs loses it."""
    if not entry_ids:
        return
    entries = Entry.objects.filter(pk__in=entry_ids)
    finished = list(entries.exclude(state=State.PENDING).values_list("pk", flat=True))
    entries.update(state=State.PENDING, reason="")
    changes.record(finished)  # An export has the state.
    existing = Job.objects.filter(pk__in=entry_ids)
    existing.filter(priority__gt=priority).update(priority=priority)
    forced = {"force": True} if force else {}
    existing.update(published=False, attempts=0, available_at=timezone.now(), holder=None, **forced)
    alive = entries.values_list("pk", flat=True)
    new = [Job(entry_id=pk, priority=priority, force=force) for pk in alive]
    Job.objects.bulk_create(new, ignore_conflicts=True)


def available() -> QuerySet[Job]:
    return Job.objects.using(database()).filter(available_at__lte=timezone.now())


def seconds_until_available(entry_id: int) -> float | None:
    job = Job.objects.using(database()).filter(pk=entry_id, holder=None).first()
    return max((job.available_at - timezone.now()).total_seconds(), 0) if job else None


@dataclass(frozen=True)
class Lease:
    job: Job

    @classmethod
    def take(cls, entry_id: int) -> "Lease | None":
        """The attempt is committed first, so that a file that kills its worker still counts."""
        holder = uuid.uuid4()
        available().filter(pk=entry_id).update(
            holder=holder, available_at=_in(options().WORKER_TIMEOUT), attempts=F("attempts") + 1
        )
        held = Job.objects.using(database()).filter(pk=entry_id, holder=holder)
        job = held.select_related("entry").first()
        return cls(job) if job else None

    @property
    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, holder=self.job.holder)

    def finish(self) -> bool:
        """Call first in the transaction that stores the result. False means: store nothing."""
        # Lock the entry before the job, in the same order as `add`.
        Entry.objects.filter(pk=self.job.pk).update(finished_at=F("finished_at"))
        return self._row.delete()[0] > 0

    def retry_in(self, seconds: float) -> None:
        self._row.update(holder=None, available_at=_in(seconds))

    def hand_back(self, priority: Priority) -> None:
        """Leave the job for later, at no cost to its attempts."""
        self._row.update(
            holder=None, available_at=_in(0), attempts=F("attempts") - 1, priority=priority
        )

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew the lease from a thread, so that it runs out only if this process dies."""
        timeout, done = options().WORKER_TIMEOUT, threading.Event()

        def renew() -> None:
            while not done.wait(timeout / 5):
                try:
                    self._row.update(available_at=_in(timeout))
                except Error:
                    logger.warning("Could not renew the lease on entry %s.", self.job.pk)
                finally:
                    connections.close_all()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def _in(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
