"""Correct labels. These functions check no permission: their callers do."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from classifier.taxonomy import GAVER_EVENTS, LABELS
from soundsearch import indexing, moments, verdicts
from soundsearch.models import Correction, Entry, Moment, Priority, atomic, database
from soundsearch.signals import sound_relabelled
from soundsearch.sources import get_source
from soundsearch.work import dispatch

REJECTED = "rejected"
"""In place of a label: this moment is no event."""

Action = Correction.Action
_ROUNDING_SECONDS = 0.01


class Conflict(Exception):
    """Someone else changed the label since the moderator saw it. Nothing was changed."""


@dataclass(frozen=True)
class Target:
    """A whole sound, or a time range of it."""

    entry_id: int
    start: float | None = None
    end: float | None = None

    @classmethod
    def of(cls, row: Entry | Moment | Correction) -> "Target":
        return cls(row.pk) if isinstance(row, Entry) else cls(row.entry_id, row.start, row.end)

    def history(self) -> QuerySet[Correction]:
        changes = Correction.objects.using(database()).filter(entry=self.entry_id).order_by("-pk")
        if self.start is None:
            return changes.filter(start=None)
        return changes.filter(start__lt=self.end, end__gt=self.start)

    def in_force(self) -> list[Correction]:
        """The newest first. A time range may cover several."""
        active = self.history().filter(active=True)
        return [c for c in active if self.start is None or moments.covers(self, c)]

    def label(self) -> str:
        if self.start is None:
            return Entry.objects.using(database()).get(pk=self.entry_id).label
        rows = Moment.objects.using(database()).filter(
            entry=self.entry_id, start__lt=self.end, end__gt=self.start
        )
        best = max(rows.exclude(label=""), key=partial(moments.overlap, self), default=None)
        return best.label if best else ""

    def check(self, label: str) -> None:
        start, end = self.start, self.end
        if (start, end) != (None, None) and (start is None or end is None or not 0 <= start < end):
            raise ValueError(_("A moment needs a start, and an end after it."))
        allowed = LABELS if self.start is None else (*GAVER_EVENTS, REJECTED)
        if label not in allowed:
            message = _("“%(label)s” is not a label here. Choose one of: %(allowed)s.")
            raise ValueError(message % {"label": label, "allowed": ", ".join(allowed)})

    def check_within(self, entry: Entry) -> None:
        if self.end is not None and self.end > (entry.duration or 0) + _ROUNDING_SECONDS:
            raise ValueError(_("The sound is not known to last %g seconds.") % self.end)

    def expect(self, revision: int | None) -> list[Correction]:
        """Those in force. With a `revision`, `Conflict` unless it is the newest (0 for none)."""
        in_force = self.in_force()
        if revision not in (None, in_force[0].pk if in_force else 0):
            raise Conflict(_changed_meanwhile(self))
        return in_force


def relabel(
    sound: Model,
    label: str,
    user: Any = None,
    *,
    start: float | None = None,
    end: float | None = None,
    revision: int | None = None,
) -> Correction:
    """Give a sound, or its moment from `start` to `end`, a label that outranks every prediction.

    With a `revision`, raise `Conflict` unless that is still the correction in force (0 for none).
    """
    entries = Entry.objects.using(database()).filter(sound=sound.pk)
    if not entries.exists():
        queued = indexing.sync([sound], get_source(), Priority.UPLOAD).queued
        transaction.on_commit(partial(dispatch.announce, queued), using=database())
    return correct(Target(entries.get().pk, start, end), label, user, revision)


def correct(
    target: Target, label: str, user: Any, revision: int | None, audio_version: str = ""
) -> Correction:
    """`revision` and `audio_version`, if given, say what the moderator saw and heard."""
    target.check(label)
    with atomic():
        verdicts.lock([target.entry_id])
        entry = Entry.objects.using(database()).filter(pk=target.entry_id).first()
        if entry is None:
            raise Conflict(_("The sound has just been deleted."))
        if audio_version not in ("", entry.audio_version):
            raise Conflict(_("The audio has changed since you heard it. Nothing was saved."))
        target.check_within(entry)
        in_force, previous = target.expect(revision), target.label()
        action = {REJECTED: Action.REJECT, previous: Action.CONFIRM}.get(label, Action.RELABEL)
        superseded = [correction.pk for correction in in_force]
        Correction.objects.filter(pk__in=superseded).update(active=False)
        correction = _record(
            target,
            action,
            previous,
            "" if label == REJECTED else label,
            user,
            active=True,
            supersedes=superseded,
            audio_version=entry.audio_version,
        )
        _settle(target)
    return correction


def undo(correction: Correction, user: Any = None) -> Correction:
    """Take back a correction that is in force, and bring back whatever it replaced."""
    target = Target.of(correction)
    with atomic():
        verdicts.lock([target.entry_id])
        if not Correction.objects.filter(pk=correction.pk, active=True).update(active=False):
            raise Conflict(_changed_meanwhile(target))
        Correction.objects.filter(pk__in=correction.supersedes).update(active=True)
        _settle(target)
        return _record(target, Action.UNDO, correction.label, target.label(), user)


def withdraw_corrections(entry_id: int, audio_version: str) -> None:
    """The audio was replaced. Corrections of the old audio stay in the history only."""
    corrections = Correction.objects.using(database()).filter(entry=entry_id, active=True)
    # One made of the new audio stays, but undoing it must not bring back one of the old.
    corrections.filter(audio_version__in=[audio_version, ""]).update(
        audio_version=audio_version, supersedes=[]
    )
    for old in corrections.exclude(audio_version=audio_version):
        corrections.filter(pk=old.pk).update(active=False)
        _record(Target.of(old), Action.REPLACED, old.label, "", None)


def authorship(user: Any) -> dict[str, Any]:
    known = user is not None and user.is_authenticated
    return {"user_id": user.pk, "author": user.get_username()} if known else {}


def _record(
    target: Target, action: str, previous: str, label: str, user: Any, **more: Any
) -> Correction:
    change = Correction.objects.create(
        **vars(target), **authorship(user), action=action, previous=previous, label=label, **more
    )

    def announce() -> None:
        source = get_source()
        if sound_relabelled.has_listeners(source.model):
            sound_relabelled.send_robust(
                source.model,
                sound=source.sounds().filter(pk=change.entry.sound_id).first(),
                label=label or None,
                previous=previous or None,
                user=user,
                start=target.start,
                end=target.end,
            )

    transaction.on_commit(announce, using=database())
    return change


def _settle(target: Target) -> None:
    if target.start is None:
        verdicts.settle([target.entry_id])
    else:
        moments.settle(target.entry_id)


def _changed_meanwhile(target: Target) -> str:
    latest = target.history().first()
    if latest is None or not latest.author:
        return _("The label or the audio has changed since you saw it. Nothing was saved.")
    message = _("This was meanwhile set to “%(label)s” by %(author)s. Nothing was saved.")
    return message % {"author": latest.author, "label": latest.get_label_display() or "–"}
