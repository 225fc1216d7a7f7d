"""How far the analysis has come, and what went wrong."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classifier.encoder.folders import open_encoder
from classifier.errors import EncoderError
from classifier.taxonomy import LABELS
from soundsearch.conf import options
from soundsearch.engines import follower
from soundsearch.learning import candidates, rescoring
from soundsearch.learning.active_model import active_model
from soundsearch.models import Entry, Job, State, Sweep, encoder
from soundsearch.sources import SoundSource, get_source

_PROBLEMS_SHOWN = 20
_RATE_MINUTES = 10
LARGE_LIBRARY = 50_000
ABOUT_THE_FILE = ("The file ", "The audio is ", "The sample rate")
"""How the reasons begin that lie in the file's own bytes, so that only another file can help."""


@dataclass(frozen=True)
class Problem:
    id: Any
    title: str
    state: str
    reason: str
    url: str | None
    advice: str
    can_retry: bool


@dataclass(frozen=True)
class Status:
    pending: int
    done: int
    failed: int
    skipped: int
    totals_from: datetime | None
    """When the slow counts were made, if not just now."""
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
    engine_note: str
    """What is wrong with OpenSearch, if it is used."""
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
        warnings += filter(None, [self.engine_note, self.search_note])
        if self.retraining_due:
            warnings.append(
                _(
                    "Your own model does not use the encoder. Train a new one: it learns from the "
                    "same corrections, and hears better."
                )
            )
        return warnings


def unindexed() -> QuerySet[Any]:
    """The host's sounds that the app has not seen yet."""
    return get_source().sounds().filter(~Exists(Entry.objects.filter(sound=OuterRef("pk"))))


def totals(entries: QuerySet[Entry] | None = None) -> dict[str, Any]:
    """The counts that visit every row."""
    entries, key = Entry.objects.all() if entries is None else entries, encoder.identity().key
    # Unlike "not equal", this is indexed.
    other_key = Q(analysis__encoder_key__lt=key) | Q(analysis__encoder_key__gt=key)
    unheard = entries.filter(other_key if key else Q(analysis__isnull=False))
    # Grouping would visit the host's rows in the order of their labels, several times as slowly.
    each = {label: Count("pk", filter=Q(label=label)) for label in LABELS}
    counts = entries.aggregate(sounds=Count("pk"), **each)
    return {
        "sounds": counts["sounds"],
        "without_embedding": unheard.count(),
        "labels": {label: counts[label] for label in LABELS if counts[label]},
    }


def status(entries: QuerySet[Entry] | None = None, *, quick: bool = False) -> Status:
    """Of the whole library, or of a part. `quick` takes a large one's totals from the reconcile."""
    source, now = get_source(), timezone.now()
    last, stored = Sweep.objects.values_list("finished_at", "totals").first() or (None, {})
    is_stored = quick and entries is None and stored.get("sounds", 0) > LARGE_LIBRARY
    counted = stored if is_stored else totals(entries)
    entries = Entry.objects.all() if entries is None else entries
    unfinished = entries.filter(state__in=[State.PENDING, State.FAILED, State.SKIPPED])
    counts = dict(unfinished.values_list("state").annotate(Count("pk")))
    counts[State.DONE] = max(counted["sounds"] - sum(counts.values()), 0)
    recent = Entry.objects.filter(
        state__in=[State.DONE, State.FAILED, State.SKIPPED],
        finished_at__gt=now - timedelta(minutes=_RATE_MINUTES),
    ).aggregate(count=Count("pk"), first=Min("finished_at"))
    minutes = max((now - (recent["first"] or now)).total_seconds() / 60, 0.1)
    troubled = entries.filter(state__in=[State.FAILED, State.SKIPPED])
    latest = list(troubled.order_by("state", "-finished_at")[:_PROBLEMS_SHOWN])
    sounds = source.sounds().in_bulk([entry.sound_id for entry in latest])
    lacking = counted["without_embedding"]
    return Status(
        **{state: counts.get(state, 0) for state in State.values},
        totals_from=last if is_stored else None,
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
        engine_note=follower().problem() if options().SEARCH_ENGINE else "",
        retraining_due=candidates.is_retraining_due(),
        labels=counted["labels"],
        problems=[
            _problem(entry, sounds[entry.sound_id], source)
            for entry in latest
            if entry.sound_id in sounds
        ],
    )


def _problem(entry: Entry, sound: Any, source: SoundSource) -> Problem:
    advice, can_retry = _("Try again. If it fails again, the worker's log says more."), True
    if "longer than the limit" in entry.reason:
        can_retry = (entry.duration or 0) < options().MAX_AUDIO_SECONDS
        advice = (
            _("The limit has been raised.")
            if can_retry
            else _("Raise MAX_AUDIO_SECONDS, or split the file.")
        )
    elif entry.reason.startswith(ABOUT_THE_FILE):
        advice, can_retry = _("Ask its uploader for another file, or remove the sound."), False
    elif not entry.audio_version:
        advice = _("Check the storage. The reconcile tries again once the file is back.")
    title, url = source.title(sound), source.page_url(sound)
    return Problem(entry.sound_id, title, entry.state, entry.reason, url, advice, can_retry)


def worth_retrying(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    in_the_file = (Q(reason__startswith=start) for start in ABOUT_THE_FILE)
    return entries.filter(state=State.FAILED).exclude(Q(*in_the_file, _connector=Q.OR))


def _encoder_note() -> str:
    if options().ENCODER is None:
        return _("The setting ENCODER is None.")
    if (known := encoder.report()) and known.problem:
        return _(known.problem)
    return _("They were analysed before the encoder was ready. The reconcile queues them again.")


def _search_note() -> str:
    try:
        if (name := options().ENCODER) is None or open_encoder(name):
            return ""
        problem = _("This machine lacks the encoder.")
    except EncoderError as error:
        problem = str(error)
    advice = _(
        "Searches here go by text alone. Run `python -m classifier fetch` as the user that serves "
        "the site."
    )
    return f"{problem} {advice}"
