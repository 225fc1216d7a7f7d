"""Correct many whole sounds at once. Any that is not plain is left for `correct`, which takes ten
times as long over a sound, and knows what to do about other audio and about conflicts."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from soundsearch.labelling import effective_label, judged_audio
from soundsearch.labelling.corrections import Target, action_of, announce, authorship
from soundsearch.labelling.judged_audio import Audio
from soundsearch.models import Correction, Entry, State, atomic, reading_primary
from soundsearch.models.lookups import id_list
from soundsearch.sources import audio_files, get_source

_BATCH = 500


class Decision(NamedTuple):
    label: str
    revision: int
    audio_version: str = ""
    """Like `revision`, what the moderator saw."""


@reading_primary()
def unchanged_audio(entry_ids: Collection[int]) -> dict[int, Audio]:
    """Of those whose file a worker has heard. This asks the storage, so call it first."""
    source, ids, found = get_source(), list(entry_ids), dict[int, Audio]()
    for start in range(0, len(ids), _BATCH):
        entries = Entry.objects.filter(pk__in=ids[start : start + _BATCH], state=State.DONE)
        sounds = source.sounds().prefetch_related(None).in_bulk([e.sound_id for e in entries])
        found |= judged_audio.of_analysed(
            [
                entry
                for entry in entries
                if (sound := sounds.get(entry.sound_id))
                and audio_files.version(sound, source) in ("", entry.audio_version)
            ]
        )
    return found


@reading_primary()
def correct_plain(
    decisions: Mapping[int, Decision], audio: Mapping[int, Audio], user: Any
) -> set[int]:
    """Returns the ids of the entries that it has corrected."""
    ids, done = sorted(decisions.keys() & audio.keys()), set()
    for start in range(0, len(ids), _BATCH):
        with atomic():
            effective_label.lock(batch := ids[start : start + _BATCH])
            made = []
            for entry in _plain(batch):
                pk, (label, revision, seen) = entry.pk, decisions[entry.pk]
                Target(pk).check(label)
                is_heard = (
                    seen in ("", entry.audio_version) and audio[pk].digest == entry.audio_digest
                )
                if is_heard and revision == entry.revision:
                    made.append(_correction(entry, label, audio[pk], user))
            superseded = [pk for each in made for pk in each.supersedes]
            Correction.objects.filter(pk__in=superseded).update(active=False)
            Correction.objects.bulk_create(made)
            effective_label.update(corrected := [each.entry_id or 0 for each in made])
            for each in made:
                announce(each, user)
        done.update(corrected)
    return done


def _plain(entry_ids: list[int]) -> list[Entry]:
    """Those whose corrections, if they have any, are all of their present audio."""
    entries = list(Entry.objects.filter(pk__in=id_list(entry_ids), state=State.DONE))
    keys, digests = [str(entry.sound_id) for entry in entries], defaultdict(set)
    kept = Correction.objects.filter(deleted_sound__in=keys)
    restored = set(kept.values_list("deleted_sound", flat=True))
    own = Correction.objects.filter(entry__in=id_list(entry_ids))
    for pk, digest, is_suspended in own.values_list("entry", "audio_digest", "suspended"):
        digests[pk].add(None if is_suspended or not digest else digest)
    return [
        entry
        for entry, key in zip(entries, keys, strict=True)
        if key not in restored and digests[entry.pk] <= {entry.audio_digest}
    ]


def _correction(entry: Entry, label: str, audio: Audio, user: Any) -> Correction:
    return Correction(
        entry_id=entry.pk,
        action=action_of(entry.label, label),
        previous=entry.label,
        label=label,
        active=True,
        supersedes=[entry.revision] if entry.revision else [],
        **audio.columns(),
        **authorship(user),
    )
