"""Find what the hooks missed and what a broker lost. The first run is the backfill."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.engines import cursor, pgvector
from soundsearch.indexing import status, sync
from soundsearch.indexing.storing import has_embedding, up_to_date
from soundsearch.labelling import categories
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
from soundsearch.sources import SoundSource, get_source
from soundsearch.sources.batches import batches
from soundsearch.work import jobs, publishing
from soundsearch.work.encoder import DOWNLOADING, look_again, worker_encoder
from soundsearch.work.slices import run_slice

BATCH = 250
PART, _ROUND = 100_000, timedelta(days=1)
"""A periodic run checks this many sounds, or enough to check each once in that time."""
KEPT_AFTER_DELETION = timedelta(days=90)
_ABANDONED_AFTER = timedelta(minutes=5)


@dataclass
class Report:
    checked: int = 0
    added: int = 0
    edited: int = 0
    queued: int = 0
    removed: int = 0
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
    """Reconcile in a worker, a few seconds at a time, so that uploads need not wait.

    Of a large library, it checks what is new or gone, and the next part of the rest.
    """
    sweep, report = _sweep(), Report()
    if continuing and not sweep.left:
        return
    if not continuing:
        publishing.republish()
        if sweep.left and timezone.now() - sweep.advanced_at < _ABANDONED_AFTER:  # type: ignore[operator]
            return
        _plan(sweep)

    def steps() -> Iterator[None]:
        checked = changed = 0
        for key in _check_sounds(sweep.cursor or None, report):
            # Where much has changed, as after an upgrade, the rest has probably changed too.
            if report.added + report.edited - changed < BATCH / 2:
                sweep.left = max(sweep.left - (report.checked - checked), 0)
            sweep.cursor, checked, changed = str(key), report.checked, report.added + report.edited
            if not sweep.left:
                return
            yield
        sweep.cursor = ""

    def continue_later(_: None) -> None:
        Sweep.objects.update(cursor=sweep.cursor, left=sweep.left, advanced_at=timezone.now())
        publishing.send("soundsearch.reconcile", [(True,)])

    if run_slice(steps(), continue_later):
        _finish(report, sweep.cursor)


def _plan(sweep: Sweep) -> None:
    """Say where this run starts, and how many sounds it checks."""
    source = get_source()
    count = source.sounds().count()
    sweep.left = max(PART, math.ceil(count * options().RECONCILE_INTERVAL / _ROUND.total_seconds()))
    unseen = status.unindexed().prefetch_related(None).values_list("pk", flat=True)
    if count < sweep.left or len(keys := list(unseen[: 4 * BATCH + 1])) > 4 * BATCH:
        sweep.cursor, sweep.left = "", count + PART
    elif keys:
        _check(list(source.loaded().filter(pk__in=keys)), source, Report())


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
        if categories.is_due():  # An encoder of the site's own must first embed the phrases.
            categories.continue_in_worker()
    elif (known := encoder.report()) and known.problem == DOWNLOADING:
        look_again()


def without_embedding() -> QuerySet[Entry]:
    done = Entry.objects.filter(state=State.DONE)
    return done.exclude(has_embedding()) if encoder.identity().key else done


def _check_sounds(after: Any, report: Report) -> Iterator[Any]:
    """Yields the key of the last sound of each batch."""
    source = get_source()
    for batch in batches(source, BATCH, after):
        _check(batch, source, report)
        yield batch[-1].pk


def _check(sounds: Sequence[Model], source: SoundSource, report: Report) -> None:
    changes = sync.sync(sounds, source, Priority.BACKFILL)
    report.checked += len(sounds)
    report.added += changes.added
    report.edited += changes.edited
    report.queued += len(changes.queued)
    if changes.queued and report.broker_answered:
        report.broker_answered = publishing.top_up()


def _finish(report: Report, reached: str = "") -> None:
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
    if categories.is_due():
        categories.continue_in_worker()
    if rescoring.outdated().exists():
        rescoring.start()
    _sweep()
    Sweep.objects.update(cursor=reached, left=0, finished_at=timezone.now(), totals=status.totals())


def _sweep() -> Sweep:
    with atomic():
        return Sweep.objects.get_or_create(pk=1)[0]


def _batches(entry_ids: list[int]) -> Iterator[list[int]]:
    for start in range(0, len(entry_ids), 4 * BATCH):
        if start:
            let_others_write()
        yield entry_ids[start : start + 4 * BATCH]
