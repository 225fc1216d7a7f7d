"""Keep entries in step with the host's sounds. Nothing here decodes audio."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from django.db import connections, transaction
from django.db.models import Model
from django.utils import timezone

from soundsearch.indexing.snapshots import Snapshot, row_version
from soundsearch.labelling import categories, effective_label
from soundsearch.models import (
    Correction,
    Entry,
    Priority,
    State,
    after_commit,
    atomic,
    changes,
    database,
    reading_primary,
)
from soundsearch.models.transactions import commits_by_hand
from soundsearch.sources import SoundSource, audio_files, get_source, odd_values
from soundsearch.work import jobs, publishing

logger = logging.getLogger(__name__)

_INDEXED = {"text_version", "duration"}
_COPIED = ("downloads", "text_version", "file_name")
_READ = (
    "pk",
    "sound_id",
    "state",
    "doubt",
    "duration",
    "measured",
    "row_version",
    "audio_version",
    "audio_digest",
)


@dataclass(frozen=True)
class Changes:
    added: int = 0
    edited: int = 0
    queued: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Follower:
    action: Callable[[], object]
    using: str | None

    def __call__(self) -> None:
        # Inside the host's transaction, a failed query would spoil it.
        is_inside = not transaction.get_autocommit(self.using)
        try:
            with transaction.atomic(self.using) if is_inside else nullcontext(), reading_primary():
                self.action()
        except Exception:
            logger.exception("Could not index a change. The next reconcile will.")


# Only Django's list of callbacks keeps a follower alive, so a rollback also removes it from here.
_waiting: WeakKeyDictionary[Any, WeakValueDictionary[int, _Follower]] = WeakKeyDictionary()


def follow_host(action: Callable[[], object], using: str | None) -> None:
    """Act on a change of the host's once it is committed. Its request must succeed regardless."""
    follower = _Follower(action, using)
    if not commits_by_hand(using) and not transaction.get_autocommit(using):
        _waiting.setdefault(connections[database()], WeakValueDictionary())[id(follower)] = follower
    after_commit(follower, using)


def follow_host_now() -> None:
    """Index what this transaction has saved so far, since a host's `TestCase` never commits."""
    waiting = _waiting.pop(connections[database()], None)
    # Each runs again after a commit, in case a savepoint's rollback has undone this.
    for follower in list(waiting.values()) if waiting else ():
        follower()


def refresh(keys: Sequence[Any], *, ask_storage: bool = False, force: bool = False) -> None:
    """Bring the entries of these keys up to date, whether or not their sounds still exist."""
    source = get_source()
    sounds = list(source.loaded().filter(pk__in=keys))
    if len(sounds) < len(keys):
        gone = Entry.objects.filter(sound__in=keys).exclude(sound__in=[s.pk for s in sounds])
        forget(list(gone.values_list("pk", flat=True)))
    done = sync(sounds, source, Priority.UPLOAD, ask_storage=ask_storage, force=force)
    if done.queued:
        after_commit(partial(publishing.announce, done.queued))


@reading_primary()
def sync(
    sounds: Sequence[Model],
    source: SoundSource,
    priority: Priority,
    *,
    ask_storage: bool = True,
    force: bool = False,
) -> Changes:
    """Bring the entries of these sounds up to date, writing only what differs."""
    by_key = {sound.pk: sound for sound in sounds}
    snapshots = {sound.pk: Snapshot.of(sound, source) for sound in sounds}
    versions = {s.pk: audio_files.version(s, source) if ask_storage else "" for s in sounds}
    entries = Entry.objects.filter(sound__in=list(snapshots)).values_list(
        *_READ, *_COPIED, named=True
    )
    known = list(entries)
    if new := snapshots.keys() - {entry.sound_id for entry in known}:
        fresh = [Entry(sound_id=key) for key in snapshots if key in new]
        Entry.objects.bulk_create(fresh, ignore_conflicts=True)
        known = list(entries.all())
    edits: dict[int, dict[str, Any]] = {}
    rewritten, queued = set(), []
    for entry in known:
        now, version = snapshots[entry.sound_id], versions[entry.sound_id]
        edit = {
            name: value for name in _COPIED if (value := getattr(now, name)) != getattr(entry, name)
        }
        if "text_version" in edit:
            edit |= now.columns()
            rewritten.add(entry.pk)
            for name, problem in now.problems:
                odd_values.report(entry.sound_id, name, problem)
        if not entry.measured and entry.duration != now.duration:
            edit["duration"] = now.duration
        # A storage that is down gives no version, which is no reason to analyse anything again.
        is_changed = version not in ("", entry.audio_version)
        is_renamed = entry.file_name not in ("", now.file_name)
        if force or is_changed or is_renamed or not entry.text_version:
            edit["audio_version"] = version
            # A sound that is still waiting for its first worker keeps its job and its attempts.
            is_waiting = entry.state == State.PENDING and not entry.audio_version
            if force or priority == Priority.UPLOAD or not (is_waiting and entry.text_version):
                queued.append(entry.pk)
        if edit or not entry.row_version:
            edits[entry.pk] = edit | {"row_version": row_version(by_key[entry.sound_id], source)}
    if edits:
        with atomic():
            for pk, edit in edits.items():
                _write(pk, edit)
            changes.record(pk for pk, edit in edits.items() if edit.keys() & _INDEXED)
            changes.record((pk for pk, edit in edits.items() if "downloads" in edit), is_count=True)
            effective_label.update([e.pk for e in known if e.pk in rewritten and e.doubt])
            categories.update([e.pk for e in known if e.pk in rewritten and e.audio_digest])
            jobs.add(queued, priority, force=force)
    return Changes(len(new), len(rewritten) - len(new), tuple(queued))


def forget(entry_ids: Sequence[int]) -> None:
    """Drop all that is known of these sounds, except their corrections, which are put aside."""
    if not entry_ids:
        return
    with atomic():
        # A write first, which also makes a worker that is storing a result finish before us.
        Entry.objects.filter(pk__in=entry_ids).update(text_version="")
        corrections = Correction.objects.using(database()).filter(entry__in=entry_ids)
        for pk, key in set(corrections.values_list("entry", "entry__sound")):
            corrections.filter(entry=pk).update(
                entry=None, deleted_sound=str(key), deleted_at=timezone.now()
            )
        keys = dict(
            Entry.objects.using(database()).filter(pk__in=entry_ids).values_list("pk", "sound")
        )
        changes.record(keys, keys.values())
        Entry.objects.filter(pk__in=entry_ids).delete()


def _write(entry_id: int, edit: dict[str, Any]) -> None:
    entry = Entry.objects.filter(pk=entry_id)
    if "duration" in edit:
        # A worker may have measured the length since it was read.
        entry.filter(measured=False).update(duration=edit["duration"])
    if rest := {name: value for name, value in edit.items() if name != "duration"}:
        entry.update(**rest)
