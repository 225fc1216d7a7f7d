"""Correct labels. These functions check no permission: their callers do."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from classifier.taxonomy import GAVER_EVENTS, LABELS
from soundsearch.labelling import categories, effective_label, judged_audio, memberships, moments
from soundsearch.labelling.judged_audio import Audio
from soundsearch.models import (
    Correction,
    Entry,
    Moment,
    Priority,
    State,
    after_commit,
    atomic,
    database,
    reading_primary,
)
from soundsearch.signals import sound_relabelled
from soundsearch.sources import audio_files, get_source
from soundsearch.work import jobs, publishing

REJECTED = "rejected"
"""In place of a label: this moment is no event, or this sound has no category."""

Action = Correction.Action
ANSWERS = ("yes", "no")
_ROUNDING_SECONDS = 0.01


class Conflict(Exception):
    """Someone else changed the label since the moderator saw it. Nothing was changed."""


@dataclass(frozen=True)
class Target:
    """A whole sound, or a time range of it."""

    entry_id: int
    start: float | None = None
    end: float | None = None
    site_class_id: int | None = None
    """Set if the question is whether the sound has this class."""
    spares_inner: bool = field(default=False, compare=False)
    """Whether corrections of much shorter ranges inside this one are none of its business."""
    is_category: bool = False

    @classmethod
    def of(cls, row: Entry | Moment | Correction) -> "Target":
        if isinstance(row, Correction):
            return cls(
                row.entry_id or 0,
                row.start,
                row.end,
                row.site_class_id,
                is_category=row.is_category,
            )
        if isinstance(row, Moment):
            return cls(row.entry_id, row.start, row.end, spares_inner=True)
        return cls(row.pk)

    def history(self) -> QuerySet[Correction]:
        changes = Correction.objects.using(database()).filter(entry=self.entry_id).order_by("-pk")
        changes = changes.filter(site_class=self.site_class_id, is_category=self.is_category)
        if self.start is None:
            return changes.filter(start=None)
        return changes.filter(start__lt=self.end, end__gt=self.start)

    def in_force(self) -> list[Correction]:
        """The corrections in force, newest first. A time range may cover several."""
        active = self.history().filter(active=True)
        covered = [c for c in active if self.start is None or moments.covers(self, c)]
        return [c for c in covered if not self.spares_inner or moments.covers(c, self)]

    def label(self) -> str:
        if self.site_class_id:
            return next((answer.label for answer in self.in_force()), "")
        column = "category" if self.is_category else "label"
        if self.start is None:
            return getattr(Entry.objects.using(database()).get(pk=self.entry_id), column) or ""
        rows = Moment.objects.using(database()).filter(
            entry=self.entry_id, start__lt=self.end, end__gt=self.start
        )
        if self.is_category:  # Search also lists excerpts, which have categories of their own.
            covered = (row for row in rows.exclude(label="") if moments.covers(self, row))
        else:
            covered = (row for row in rows.filter(within=None).exclude(label=""))
        best = max(covered, key=partial(moments.overlap, self), default=None)
        return (best and getattr(best, column)) or ""

    def meant(self, label: str) -> str:
        """The label as it is stored. A category may be given by its name. Raises `ValueError`."""
        self.check(label)
        return categories.path_meant(label) if self.is_category and label != REJECTED else label

    def check(self, label: str) -> None:
        start, end = self.start, self.end
        if (start, end) != (None, None) and (start is None or end is None or not 0 <= start < end):
            raise ValueError(_("A moment needs a start, and an end after it."))
        allowed: tuple[str, ...] = LABELS if self.start is None else (*GAVER_EVENTS, REJECTED)
        if self.site_class_id and self.start is not None:
            raise ValueError(_("An answer about a class is for a whole sound."))
        if not self.is_category and label not in (
            allowed := ANSWERS if self.site_class_id else allowed
        ):
            message = _("“%(label)s” is not a label here. Choose one of: %(allowed)s.")
            raise ValueError(message % {"label": label, "allowed": ", ".join(allowed)})

    def check_within(self, entry: Entry) -> None:
        if self.end is not None and self.end > (entry.duration or 0) + _ROUNDING_SECONDS:
            raise ValueError(_("The sound is not known to last %g seconds.") % self.end)

    def expect(self, revision: int | None) -> list[Correction]:
        """The corrections in force. Raises `Conflict` unless `revision` is the newest, or None."""
        in_force = self.in_force()
        if revision not in (None, in_force[0].pk if in_force else 0):
            raise Conflict(_changed_meanwhile(self))
        return in_force


@reading_primary()
def heard_audio(entry_id: int) -> Audio:
    """What the sound's file holds now. This asks the storage, so call it outside a transaction."""
    source, entry = get_source(), Entry.objects.filter(pk=entry_id).first()
    sound = source.sounds().filter(pk=entry.sound_id).first() if entry else None
    if entry is None or sound is None:
        return Audio()
    if (version := audio_files.version(sound, source)) not in ("", entry.audio_version):
        with atomic():
            Entry.objects.filter(pk=entry_id).update(audio_version=version)
            jobs.add([entry_id], Priority.UPLOAD)
        after_commit(partial(publishing.announce, [entry_id]))
        entry.state = State.PENDING
    return judged_audio.current(entry, sound, source)


def correct(
    target: Target,
    label: str,
    user: Any,
    revision: int | None,
    audio_version: str = "",
    audio: Audio | None = None,
    *,
    shown_category: str | None = None,
) -> Correction:
    """`revision`, `audio_version` and `shown_category` say what the moderator saw and heard."""
    label = target.meant(label)
    audio = audio or heard_audio(target.entry_id)
    with atomic():
        effective_label.lock([target.entry_id])
        entry = Entry.objects.using(database()).filter(pk=target.entry_id).first()
        if entry is None:
            raise Conflict(_("The sound has just been deleted."))
        if audio_version not in ("", entry.audio_version):
            raise Conflict(_("The audio has changed since you heard it. Nothing was saved."))
        target.check_within(entry)
        target.expect(revision)
        follow_audio(entry, audio)
        superseded, previous = [correction.pk for correction in target.in_force()], target.label()
        if target.is_category and shown_category is not None:
            # Other corrections may have changed the model's mind since.
            previous = categories.names_in_use().find(shown_category) or ""
        action = Action.ANSWER if target.site_class_id else action_of(previous, label)
        Correction.objects.filter(pk__in=superseded).update(active=False)
        correction = _record(
            target,
            action,
            previous,
            "" if label == REJECTED else label,
            user,
            active=True,
            supersedes=superseded,
            **audio.columns(),
        )
        _apply(target)
    return correction


def action_of(previous: str, label: str) -> str:
    return {REJECTED: Action.REJECT, previous: Action.CONFIRM}.get(label, Action.RELABEL)


def is_done_already(target: Target, label: str, user: Any) -> bool:
    """Whether this user's own correction says so, as it does after a double click."""
    latest = next(iter(target.in_force()), None)
    is_theirs = latest is not None and latest.user_id == getattr(user, "pk", None)
    return bool(latest and is_theirs and (latest.label or REJECTED) == label)


def undo(correction: Correction, user: Any = None) -> Correction:
    """Take back a correction that is in force, and bring back whatever it replaced."""
    with atomic():
        corrections = Correction.objects.using(database()).filter(pk=correction.pk)
        effective_label.lock(list(corrections.values_list("entry", flat=True)))
        if (stored := corrections.exclude(entry=None).first()) is None:
            raise Conflict(_("The sound has just been deleted."))
        target = Target.of(stored)
        if not corrections.filter(active=True).update(active=False):
            raise Conflict(_changed_meanwhile(target))
        Correction.objects.filter(pk__in=stored.supersedes).update(active=True)
        _apply(target)
        return _record(target, Action.UNDO, stored.label, target.label(), user)


def follow_audio(entry: Entry, audio: Audio) -> None:
    """Put in force just the corrections that judged this audio. Call it with the entry locked."""
    _adopt_from_deleted_sound(entry, audio)
    corrections = Correction.objects.using(database()).filter(entry=entry.pk)
    standing = list(corrections.filter(Q(active=True) | Q(suspended=True)).order_by("-pk"))
    for old in (c for c in standing if c.active and Audio.of(c).is_other(audio)):
        corrections.filter(pk=old.pk).update(active=False, suspended=True)
        _record(Target.of(old), Action.REPLACED, old.label, "", None, **audio.columns())
        _apply(Target.of(old))
    for old in (c for c in standing if c.suspended and Audio.of(c).is_same(audio)):
        # A later correction of the same audio outranks it.
        is_outranked = any(c.pk > old.pk for c in Target.of(old).in_force())
        if not is_outranked:
            for earlier in Target.of(old).in_force():
                corrections.filter(pk=earlier.pk).update(active=False)
            _record(Target.of(old), Action.RESTORED, "", old.label, None, **audio.columns())
        corrections.filter(pk=old.pk).update(active=not is_outranked, suspended=False)
        _apply(Target.of(old))
    if standing and audio.fingerprint:
        # A correction of audio that could not be decoded takes the first that can.
        corrections.filter(active=True).update(**audio.columns())


def _adopt_from_deleted_sound(entry: Entry, audio: Audio) -> None:
    """A restored sound gets its history back. Another sound with the same key gets nothing."""
    kept = Correction.objects.using(database()).filter(deleted_sound=str(entry.sound_id))
    if not (deletions := {c.deleted_at for c in kept if Audio.of(c).is_same(audio)}):
        return
    adopted = kept.filter(deleted_at__in=deletions)
    for old in adopted.filter(active=True):
        # One that a moderator has made since the restore stays in force.
        is_outranked = bool(replace(Target.of(old), entry_id=entry.pk).in_force())
        kept.filter(pk=old.pk).update(active=not is_outranked)
    adopted.update(entry=entry.pk, deleted_sound="", deleted_at=None)
    effective_label.update([entry.pk])
    moments.apply_corrections(entry.pk)
    memberships.update([entry.pk])
    categories.update([entry.pk])


def authorship(user: Any) -> dict[str, Any]:
    known = user is not None and user.is_authenticated
    return {"user_id": user.pk, "author": user.get_username()} if known else {}


def _record(
    target: Target, action: str, previous: str, label: str, user: Any, **more: Any
) -> Correction:
    columns = {**vars(target), **authorship(user), **more}
    del columns["spares_inner"]
    change = Correction(action=action, previous=previous, label=label, **columns)
    change.save()
    if not (target.site_class_id or target.is_category):
        announce(change, user)
    return change


def announce(change: Correction, user: Any) -> None:
    @reading_primary()
    def send() -> None:
        if sound_relabelled.has_listeners((source := get_source()).model):
            entry = Entry.objects.filter(pk=change.entry_id or 0)
            sound_relabelled.send_robust(
                source.model,
                sound=source.sounds().filter(pk__in=entry.values("sound")).first(),
                label=change.label or None,
                previous=change.previous or None,
                user=user,
                start=change.start,
                end=change.end,
            )

    after_commit(send)


def _apply(target: Target) -> None:
    if target.site_class_id:
        memberships.update([target.entry_id])
    elif target.is_category:
        categories.update([target.entry_id])
        if target.start is None:
            after_commit(categories.ask_for_pass)
    elif target.start is None:
        effective_label.update([target.entry_id])
    else:
        moments.apply_corrections(target.entry_id)
        categories.update([target.entry_id])


def _changed_meanwhile(target: Target) -> str:
    latest = target.history().first()
    if latest is None or not latest.author:
        return _("The label or the audio has changed since you saw it. Nothing was saved.")
    message = _("This was meanwhile set to “%(label)s” by %(author)s. Nothing was saved.")
    return message % {"author": latest.author, "label": latest.get_label_display() or "–"}
