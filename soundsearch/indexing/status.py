"""How far the analysis has come, and what went wrong."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from soundsearch.conf import options
from soundsearch.learning import candidates, rescoring
from soundsearch.learning.active_model import active_model
from soundsearch.models import Analysis, Entry, Job, State, Sweep, encoder
from soundsearch.sources import get_source

_PROBLEMS_SHOWN = 20
_RATE_MINUTES = 10


@dataclass(frozen=True)
class Problem:
    id: Any
    title: str
    state: str
    reason: str


@dataclass(frozen=True)
class Status:
    pending: int
    done: int
    failed: int
    skipped: int
    unindexed: int
    """Sounds of the host that the app has not seen yet."""
    per_minute: float
    oldest_pending: datetime | None
    last_reconcile: datetime | None
    reconcile_overdue: bool
    model: str
    awaiting_rescore: int
    without_embedding: int
    """Analysed sounds that have only the light model's label."""
    encoder_note: str
    """Why there are any."""
    search_note: str
    """Why this machine searches by text alone, if it does."""
    retraining_due: bool
    labels: dict[str, int]
    problems: list[Problem]
    """The latest failures, then the latest skipped sounds."""

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.reconcile_overdue:
            warnings.append(
                _(
                    "The reconcile is overdue. Schedule the task soundsearch.reconcile with "
                    "Celery beat, or run soundsearch_index from cron."
                )
            )
        waited = timezone.now() - (self.oldest_pending or timezone.now())
        if waited > timedelta(minutes=1) and not self.per_minute:
            warnings.append(_("Sounds are waiting and none is finishing. Is a worker running?"))
        if self.search_note:
            warnings.append(self.search_note)
        if self.retraining_due:
            warnings.append(
                _(
                    "Your own model does not use the encoder. Train a new one: it learns from the "
                    "same corrections, and hears better."
                )
            )
        return warnings


def status(entries: QuerySet[Entry] | None = None) -> Status:
    """Of the whole library, or of the part that a moderator may see."""
    source, now = get_source(), timezone.now()
    entries = Entry.objects.all() if entries is None else entries
    counts = dict(entries.values_list("state").annotate(Count("pk")))
    indexed = Exists(Entry.objects.filter(sound=OuterRef("pk")))
    recent = Entry.objects.filter(
        state__in=[State.DONE, State.FAILED, State.SKIPPED],
        finished_at__gt=now - timedelta(minutes=_RATE_MINUTES),
    ).aggregate(count=Count("pk"), first=Min("finished_at"))
    minutes = max((now - (recent["first"] or now)).total_seconds() / 60, 0.1)
    last = Sweep.objects.values_list("finished_at", flat=True).first()
    troubled = entries.filter(state__in=[State.FAILED, State.SKIPPED])
    latest = list(troubled.order_by("state", "-finished_at")[:_PROBLEMS_SHOWN])
    sounds = source.sounds().in_bulk([entry.sound_id for entry in latest])
    heard = Analysis.objects.filter(encoder_key=encoder.identity().key or "none")
    lacking = Analysis.objects.count() - heard.count()
    return Status(
        **{state: counts.get(state, 0) for state in State.values},
        unindexed=source.sounds().filter(~indexed).count(),
        per_minute=round(recent["count"] / minutes, 1),
        oldest_pending=Job.objects.aggregate(oldest=Min("queued_at"))["oldest"],
        last_reconcile=last,
        reconcile_overdue=not last
        or (now - last).total_seconds() > 2 * options().RECONCILE_INTERVAL,
        model=active_model().id,
        awaiting_rescore=rescoring.outdated().count(),
        without_embedding=lacking,
        encoder_note=_encoder_note() if lacking else "",
        search_note=_search_note(),
        retraining_due=candidates.is_retraining_due(),
        labels=dict(entries.exclude(label="").values_list("label").annotate(Count("pk"))),
        problems=[
            Problem(entry.sound_id, source.title(sounds[entry.sound_id]), entry.state, entry.reason)
            for entry in latest
            if entry.sound_id in sounds
        ],
    )


def _encoder_note() -> str:
    if options().ENCODER is None:
        return _("The setting ENCODER is None.")
    if (known := encoder.report()) and known.problem:
        return _(known.problem)
    return _("They were analysed before the encoder was ready. The reconcile queues them again.")


def _search_note() -> str:
    if options().ENCODER is None or encoder.local_encoder():
        return ""
    return _(
        "This machine lacks the encoder, so its searches go by text alone. Run "
        "`python -m classifier fetch` on it, as the user that serves the site."
    )
