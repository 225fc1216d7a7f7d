"""One result, as the viewer gets it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F

from classifier.taxonomy import event_of, kind_of
from soundsearch.models import Entry
from soundsearch.sources import get_source


@dataclass(frozen=True)
class Hit:
    entry_id: int
    distance: float | None = None


@dataclass(frozen=True)
class Result:
    sound: Any
    """The host's own object."""
    id: Any
    title: str
    tags: list[str]
    duration: float | None
    label: str | None
    probability: float | None
    state: str
    url: str | None
    audio_url: str | None
    peaks: bytes = field(repr=False)
    distance: float | None = None
    """From the example, if there is one: 0 for the same sound, about 1 for an unrelated one."""

    @property
    def reference(self) -> str:
        """What `similar_to`, `more` and `less` take."""
        return str(self.id)

    @property
    def kind(self) -> str | None:
        return self.label and kind_of(self.label)

    @property
    def event(self) -> str | None:
        return self.label and event_of(self.label)


def load_results(hits: Sequence[Hit]) -> list[Result]:
    """In the order given, with the same few queries for any number. Check visibility first."""
    source = get_source()
    entries = Entry.objects.annotate(peaks=F("analysis__peaks")).in_bulk(
        [hit.entry_id for hit in hits]
    )
    sounds = source.sounds().in_bulk([entry.sound_id for entry in entries.values()])
    return [
        Result(
            sound,
            sound.pk,
            source.title(sound),
            source.tags(sound),
            entry.duration,
            entry.label or None,
            entry.probability if entry.label else None,
            entry.state,
            source.page_url(sound),
            source.audio_url(sound),
            bytes(entry.peaks or b""),
            hit.distance,
        )
        for hit in hits
        if (entry := entries.get(hit.entry_id)) and (sound := sounds.get(entry.sound_id))
    ]
