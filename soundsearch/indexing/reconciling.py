"""Find what the hooks missed and what a broker lost. The first run is the backfill."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.engines import cursor, pgvector
from soundsearch.indexing import status, sync
from soundsearch.indexing.storing import has_embedding, up_to_date
from soundsearch.learning import candidates, rescoring
from soundsearch.models import (
    Correction,
    Entry,
    Priority,
    SiteClass,
    State,
    Sweep,
    after_commit,
    atomic,
    encoder,
    let_others_write,
    reading_primary,
)
from soundsearch.query_files import storage
from soundsearch.sources import get_source
from soundsearch.sources.batches import batches
from soundsearch.work import jobs, publishing
from soundsearch.work.encoder import DOWNLOADING, look_again, worker_encoder
from soundsearch.work.slices import run_slice

BATCH = 250
KEPT_AFTER_DELETION = timedelta(days=90)
_ABANDONED_AFTER = timedelta(minutes=5)


@dataclass
class Report:
    checked: int = 0
    added: int = 0
    edited: int = 0
    queued: int = 0
    removed: int = 0
    errors: int = 0
    broker_answered: bool = True


@reading_primary()
def reconcile(progress: Callable[[int], object] = lambda sounds: None) -> Report:
    """Check the whole library. Each batch is committed, so a second run repeats no work."""
    report = Report(broker_answered=publishing.republish())
    for _ in _check_sounds(None, report):
        progress(report.checked)
    _finish(report)
    return report


def reconcile_in_slices(*, continuing: bool) -> None:
    """Reconcile in a worker, a few seconds at a time, so that uploads need not wait."""
    sweep = _sweep()
    if continuing and not sweep.cursor:
        return
    if not continuing:
        publishing.republish()
        if sweep.cursor and timezone.now() - sweep.advanced_at < _ABANDONED_AFTER:  # type: ignore[operator]
            return

    def continue_after(key: Any) -> None:
        Sweep.objects.update(cursor=str(key), advanced_at=timezone.now())
        publishing.send("soundsearch.reconcile", [(True,)])

    report = Report()
    if run_slice(_check_sounds(sweep.cursor or None, report), continue_after):
        _finish(report)


def requeue(entries: QuerySet[Entry], priority: Priority = Priority.BACKFILL) -> int:
    """Analyse these again, whether or not their audio has changed."""
    entry_ids = list(entries.values_list("pk", flat=True))
    for batch in _batches(entry_ids):
        with atomic():
            jobs.add(batch, priority, force=True)
    publish = (
        partial(publishing.announce, entry_ids)
        if priority == Priority.UPLOAD
        else publishing.top_up
    )
    after_commit(publish)
    return len(entry_ids)


def embed_missing() -> None:
    """Only a worker can tell whether the encoder is there to be had, so this is a task."""
    if worker_encoder():
        requeue(without_embedding())
    elif (known := encoder.report()) and known.problem == DOWNLOADING:
        look_again()


def without_embedding() -> QuerySet[Entry]:
    done = Entry.objects.filter(state=State.DONE)
    return done.exclude(has_embedding()) if encoder.identity().key else done


def _check_sounds(after: Any, report: Report) -> Iterator[Any]:
    """Yields the key of the last sound of each batch."""
    source = get_source()
    for batch in batches(source, BATCH, after):
        changes = sync.sync(batch, source, Priority.BACKFILL)
        report.checked += len(batch)
        report.added += changes.added
        report.edited += changes.edited
        report.queued += len(changes.queued)
        report.errors += changes.errors
        if changes.queued and report.broker_answered:
            report.broker_answered = publishing.top_up()
        yield batch[-1].pk


def _finish(report: Report) -> None:
    exists = Exists(get_source().sounds().filter(pk=OuterRef("sound_id")))
    orphans = list(Entry.objects.filter(~exists).values_list("pk", flat=True))
    for batch in _batches(orphans):
        sync.forget(batch)
    report.removed = len(orphans)
    report.queued += requeue(Entry.objects.filter(state=State.PENDING, job=None))
    done = Entry.objects.filter(state=State.DONE)
    report.queued += requeue(done.exclude(up_to_date(with_encoder=False)))
    if options().ENCODER is not None and without_embedding().exists():
        publishing.send("soundsearch.embed_missing", [()])
    pgvector.tidy()
    cursor.prune()
    storage.purge()
    Correction.objects.filter(
        entry=None, deleted_at__lt=timezone.now() - KEPT_AFTER_DELETION
    ).delete()
    candidates.resume()
    is_stale = Q(published=True) & ~Q(space=encoder.identity().space)
    if SiteClass.objects.filter(is_stale | Q(applied_up_to__isnull=False)).exists():
        publishing.send("soundsearch.apply_classes", [()])
    if rescoring.outdated().exists():
        rescoring.start()
    _sweep()
    Sweep.objects.update(cursor="", finished_at=timezone.now(), totals=status.totals())


def _sweep() -> Sweep:
    with atomic():
        return Sweep.objects.get_or_create(pk=1)[0]


def _batches(entry_ids: list[int]) -> Iterator[list[int]]:
    for start in range(0, len(entry_ids), 4 * BATCH):
        if start:
            let_others_write()
        yield entry_ids[start : start + 4 * BATCH]
