"""Keep entries in step with the host's sounds. Nothing here decodes audio."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from soundsearch.backends.text import Document, text_index
from soundsearch.labelling import effective_label
from soundsearch.models import (
    Correction,
    Entry,
    Priority,
    State,
    after_commit,
    atomic,
    database,
    reading_primary,
)
from soundsearch.models.transactions import commits_by_hand
from soundsearch.sources import SoundSource, audio_files, get_source
from soundsearch.sources.audio_files import short_hash
from soundsearch.text import words
from soundsearch.work import jobs, publishing

logger = logging.getLogger(__name__)

# Far beyond what people write, and within PostgreSQL's 1 MB for a tsvector.
_MAX_CHARACTERS = 50_000


@dataclass(frozen=True)
class Changes:
    added: int = 0
    edited: int = 0
    queued: tuple[int, ...] = ()
    errors: int = 0


@dataclass(frozen=True)
class Snapshot:
    """What the host says of a sound just now."""

    title: str
    tags: list[str]
    description: str
    duration: float | None
    downloads: int
    row_version: str
    file_name: str

    @classmethod
    def of(cls, sound: Model, source: SoundSource) -> "Snapshot":
        return cls(
            source.title(sound),
            sorted(source.tags(sound)),
            source.description(sound),
            source.duration(sound),
            source.downloads(sound),
            row_version(sound, source),
            _file_name(sound, source),
        )

    @property
    def text_version(self) -> str:
        return short_hash(words.RULES_VERSION, self.title, self.tags, self.description)

    def document(self) -> Document:
        tags = "\0".join(self.tags)[:_MAX_CHARACTERS].split("\0")
        texts = (tags, [self.title[:_MAX_CHARACTERS]], [self.description[:_MAX_CHARACTERS]])
        return Document(*map(words.index_terms, texts))


def follow_host(action: Callable[[], object], using: str | None) -> None:
    """Act on a change of the host's once it is committed. Its request must succeed regardless."""

    def guarded() -> None:
        # Without autocommit, a failed query would spoil the host's transaction.
        savepoint = transaction.atomic(using) if commits_by_hand(using) else nullcontext()
        try:
            with savepoint, reading_primary():
                action()
        except Exception:
            logger.exception("Could not index a change. The next reconcile will.")

    after_commit(guarded, using)


def refresh(keys: Sequence[Any], *, ask_storage: bool = False, force: bool = False) -> None:
    """Bring the entries of these keys up to date, whether or not their sounds still exist."""
    source = get_source()
    sounds = list(source.sounds().filter(pk__in=keys))
    if len(sounds) < len(keys):
        gone = Entry.objects.filter(sound__in=keys).exclude(sound__in=[s.pk for s in sounds])
        forget(list(gone.values_list("pk", flat=True)))
    changes = sync(sounds, source, Priority.UPLOAD, ask_storage=ask_storage, force=force)
    publishing.announce(changes.queued)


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
    snapshots, versions = {}, {}
    for sound in sounds:
        try:
            snapshots[sound.pk] = Snapshot.of(sound, source)
        except Exception:  # One odd row must not stop a backfill.
            logger.exception("Could not read sound %s through %s.", sound.pk, type(source).__name__)
        versions[sound.pk] = audio_files.version(sound, source) if ask_storage else ""
    entries = Entry.objects.filter(sound__in=list(snapshots))
    known = list(entries)
    if new := snapshots.keys() - {entry.sound_id for entry in known}:
        fresh = [Entry(sound_id=key) for key in snapshots if key in new]
        Entry.objects.bulk_create(fresh, ignore_conflicts=True)
        known = list(entries.all())
    edits: dict[int, dict[str, Any]] = {}
    documents, queued = {}, []
    for entry in known:
        now, version = snapshots[entry.sound_id], versions[entry.sound_id]
        edit = {
            name: getattr(now, name)
            for name in ("downloads", "text_version", "row_version", "file_name")
            if getattr(entry, name) != getattr(now, name)
        }
        if "text_version" in edit:
            documents[entry.pk] = document = now.document()
            edit["tag_terms"] = f" {' '.join(document.tags)} "
            edit["title_terms"] = f" {' '.join(document.title)} "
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
        if edit:
            edits[entry.pk] = edit
    if edits:
        with atomic():
            for pk, edit in edits.items():
                _write(pk, edit)
            text_index(database()).write(documents)
            effective_label.update([e.pk for e in known if e.pk in documents and e.doubt])
            jobs.add(queued, priority, force=force)
    return Changes(len(new), len(documents) - len(new), tuple(queued), len(sounds) - len(snapshots))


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
        text_index(database()).remove(entry_ids)
        Entry.objects.filter(pk__in=entry_ids).delete()


def row_version(sound: Model, source: SoundSource) -> str:
    """A hash of what a save of the sound can change, apart from its download count."""
    getters = (source.title, source.description, source.duration)
    tags = None if source.tags_relation() else source.tags(sound)
    return short_hash([getter(sound) for getter in getters], tags, _file_name(sound, source))


def _file_name(sound: Model, source: SoundSource) -> str:
    return short_hash(getattr(getattr(sound, source.options.AUDIO_FIELD, None), "name", ""))


def _write(entry_id: int, edit: dict[str, Any]) -> None:
    entry = Entry.objects.filter(pk=entry_id)
    if "duration" in edit:
        # A worker may have measured the length since it was read.
        entry.filter(measured=False).update(duration=edit.pop("duration"))
    if edit:
        entry.update(**edit)
