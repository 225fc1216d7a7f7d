"""What a host calls with one of its own sounds, which may not be indexed yet."""

from functools import partial
from typing import Any

from django.db.models import Model

from soundsearch.indexing import sync
from soundsearch.labelling import Target, correct
from soundsearch.models import Correction, Entry, Priority, after_commit, database
from soundsearch.sources import get_source
from soundsearch.work import publishing


def enqueue(sound: Model, force: bool = False) -> None:
    """After commit, index the sound's text, and queue its audio if that is new or has changed.

    Safe to call at any time and any number of times. `force` analyses unchanged audio again.
    """
    if sound.pk is None:
        raise ValueError("Save the sound before you enqueue it.")
    action = partial(sync.refresh, [sound.pk], ask_storage=True, force=force)
    sync.follow_host(action, sound._state.db)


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
        queued = sync.sync([sound], get_source(), Priority.UPLOAD).queued
        after_commit(partial(publishing.announce, queued))
    return correct(Target(entries.get().pk, start, end), label, user, revision)
