"""Keep entries in step with the host's sounds. Nothing here decodes audio."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Model

from soundsearch import verdicts, words
from soundsearch.backends.text import Document, text_index
from soundsearch.models import Entry, Priority, atomic, database
from soundsearch.sources import SoundSource, get_source
from soundsearch.work import dispatch, jobs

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
    audio_version: str

    @classmethod
    def of(cls, sound: Model, source: SoundSource) -> "Snapshot":
        return cls(
            source.title(sound),
            sorted(source.tags(sound)),
            source.description(sound),
            source.duration(sound),
            source.downloads(sound),
            audio_version(sound, source),
        )

    @property
    def text_version(self) -> str:
        return _fingerprint(words.RULES_VERSION, self.title, self.tags, self.description)

    def document(self) -> Document:
        tags = "\0".join(self.tags)[:_MAX_CHARACTERS].split("\0")
        texts = (tags, [self.title[:_MAX_CHARACTERS]], [self.description[:_MAX_CHARACTERS]])
        return Document(*map(words.index_terms, texts))


def enqueue(sound: Model, force: bool = False) -> None:
    """After commit, index the sound's text, and queue its audio if that is new or has changed.

    Safe to call at any time and any number of times. `force` analyses unchanged audio again.
    """
    if sound.pk is None:
        raise ValueError("Save the sound before you enqueue it.")
    refresh_after_commit([sound.pk], using=sound._state.db, force=force)


def refresh_after_commit(keys: Sequence[Any], *, using: str | None, force: bool = False) -> None:
    def refresh() -> None:
        try:
            source = get_source()
            sounds = list(source.sounds().using(using).filter(pk__in=keys))
            gone = Entry.objects.filter(sound__in=keys).exclude(sound__in=[s.pk for s in sounds])
            forget(list(gone.values_list("pk", flat=True)))
            dispatch.announce(sync(sounds, source, Priority.UPLOAD, force=force).queued)
        except Exception:  # The host's request must succeed, whatever goes wrong here.
            logger.exception("Could not index sounds %s. The next reconcile will.", keys)

    transaction.on_commit(refresh, using=using)


def sync(
    sounds: Sequence[Model], source: SoundSource, priority: Priority, *, force: bool = False
) -> Changes:
    """Bring the entries of these sounds up to date, writing only what differs."""
    snapshots = {}
    for sound in sounds:
        try:
            snapshots[sound.pk] = Snapshot.of(sound, source)
        except Exception:  # One odd row must not stop a backfill.
            logger.exception("Could not read sound %s through %s.", sound.pk, type(source).__name__)
    entries = Entry.objects.using(database()).filter(sound__in=list(snapshots))
    known = list(entries)
    if new := snapshots.keys() - {entry.sound_id for entry in known}:
        fresh = [Entry(sound_id=key) for key in snapshots if key in new]
        Entry.objects.bulk_create(fresh, ignore_conflicts=True)
        known = list(entries.all())

    edits: dict[int, dict[str, Any]] = {}
    documents, queued = {}, []
    for entry in known:
        now = snapshots[entry.sound_id]
        edit: dict[str, Any] = {}
        if entry.text_version != now.text_version:
            documents[entry.pk] = document = now.document()
            edit["text_version"] = now.text_version
            edit["tag_terms"] = f" {' '.join(document.tags)} "
            edit["title_terms"] = f" {' '.join(document.title)} "
        if entry.downloads != now.downloads:
            edit["downloads"] = now.downloads
        if not entry.measured and entry.duration != now.duration:
            edit["duration"] = now.duration
        # A storage that is down gives no version, which is no reason to analyse anything again.
        if force or not entry.text_version or now.audio_version not in ("", entry.audio_version):
            edit["audio_version"] = now.audio_version
            is_new_file = entry.audio_version not in ("", now.audio_version) and now.audio_version
            if is_new_file and priority == Priority.UPLOAD and not entry.audio_digest:
                # Saved over before any worker hashed it. One that the reconcile finds may only
                # have been moved, which must not cost its corrections.
                edit["audio_digest"] = "replaced"
            queued.append(entry.pk)
        if edit:
            edits[entry.pk] = edit
    if edits:
        with atomic():
            for pk, edit in edits.items():
                _write(pk, edit)
            text_index(database()).write(documents)
            verdicts.settle([e.pk for e in known if e.pk in documents and e.doubt])
            jobs.add(queued, priority, force=force)
    return Changes(len(new), len(documents) - len(new), tuple(queued), len(sounds) - len(snapshots))


def forget(entry_ids: Sequence[int]) -> None:
    if entry_ids:
        with atomic():
            # A write first, which also makes a worker that is storing a result finish before us.
            Entry.objects.filter(pk__in=entry_ids).update(text_version="")
            text_index(database()).remove(entry_ids)
            Entry.objects.filter(pk__in=entry_ids).delete()


def audio_version(sound: Model, source: SoundSource) -> str:
    """Empty while the file cannot be reached. The worker finds out why, and reports it."""
    try:
        return _fingerprint(source.audio_version(sound))
    except Exception:  # Each storage has its own errors.
        return ""


def _write(entry_id: int, edit: dict[str, Any]) -> None:
    entry = Entry.objects.filter(pk=entry_id)
    if "duration" in edit:
        # A worker may have measured the length since it was read.
        entry.filter(measured=False).update(duration=edit.pop("duration"))
    if edit:
        entry.update(**edit)


def _fingerprint(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()
