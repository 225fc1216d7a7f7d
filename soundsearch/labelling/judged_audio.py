"""Identify the audio that a correction judged. The correction belongs to that, not to a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import Model

from classifier.audio.fingerprint import Fingerprint
from classifier.errors import AudioTooLong, SilentAudio, UnreadableAudio
from soundsearch.models import Analysis, Correction, Entry, State
from soundsearch.sources import SoundSource, audio_files

# Decoding this much keeps a moderator waiting for about a second.
_MAX_SECONDS_TO_DECODE = 600


@dataclass(frozen=True)
class Audio:
    digest: str = ""
    fingerprint: Fingerprint | None = None

    @classmethod
    def of(cls, correction: Correction) -> "Audio":
        data = bytes(correction.fingerprint)
        return cls(correction.audio_digest, Fingerprint.from_bytes(data) if data else None)

    def columns(self) -> dict[str, Any]:
        data = self.fingerprint.to_bytes() if self.fingerprint else b""
        return {"audio_digest": self.digest, "fingerprint": data}

    def is_same(self, other: "Audio") -> bool:
        if self.digest and self.digest == other.digest:
            return True
        return bool(
            self.fingerprint and other.fingerprint and self.fingerprint.matches(other.fingerprint)
        )

    def is_other(self, other: "Audio") -> bool:
        """Not the opposite of `is_same`: a file that does not decode proves nothing either way."""
        return bool(self.fingerprint and other.fingerprint) and not self.is_same(other)


def analysed(entry: Entry) -> Audio:
    """The audio as a worker last saw it."""
    return of_analysed([entry])[entry.pk]


def of_analysed(entries: Sequence[Entry]) -> dict[int, Audio]:
    rows = Analysis.objects.filter(pk__in=[entry.pk for entry in entries])
    stored = {
        pk: list(map(bytes, rest)) for pk, *rest in rows.values_list("pk", "peaks", "spectrum")
    }
    return {
        e.pk: Audio(
            e.audio_digest, Fingerprint(e.duration or 0, *stored[e.pk]) if e.pk in stored else None
        )
        for e in entries
    }


def current(entry: Entry, sound: Model, source: SoundSource) -> Audio:
    """The audio that a moderator hears now. It is read here if no worker has seen it yet."""
    known = analysed(entry)
    if entry.state != State.PENDING:
        return known
    # Imported here, since most web processes never decode anything.
    from classifier.audio.recording import read_recording

    digest = ""
    with (
        suppress(audio_files.StorageError, UnreadableAudio, AudioTooLong),
        audio_files.opened(sound, source) as file,
    ):
        if (digest := audio_files.digest(file)) == known.digest:
            return known
        try:
            recording = read_recording(file, max_seconds=_MAX_SECONDS_TO_DECODE)
        except SilentAudio as silence:
            return Audio(digest, Fingerprint(silence.duration or 0))
        return Audio(digest, recording.fingerprint)
    return Audio(digest)
