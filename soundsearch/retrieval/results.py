"""One result, as the viewer gets it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F

from classifier.taxonomy import event_of, kind_of
from soundsearch.labelling.moments import LONG_SECONDS
from soundsearch.models import Entry, Moment
from soundsearch.sources import get_source


@dataclass(frozen=True)
class Hit:
    entry_id: int
    moment_id: int | None = None
    distance: float | None = None

    @classmethod
    def of(cls, row: Entry | Moment) -> "Hit":
        return cls(row.pk) if isinstance(row, Entry) else cls(row.entry_id, row.pk)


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
    start: float | None = None
    end: float | None = None
    """Seconds into the sound, if this is a moment of it."""

    @property
    def reference(self) -> str:
        """What `similar_to`, `more` and `less` take."""
        return str(self.id) if self.start is None else f"{self.id}@{self.start}"

    @property
    def has_timeline(self) -> bool:
        return self.start is not None or (bool(self.peaks) and (self.duration or 0) >= LONG_SECONDS)

    @property
    def kind(self) -> str | None:
        return self.label and kind_of(self.label)

    @property
    def event(self) -> str | None:
        return self.label and event_of(self.label)


def load_results(hits: Sequence[Hit]) -> list[Result]:
    return list(results_by_hit(hits).values())


def results_by_hit(hits: Sequence[Hit]) -> dict[Hit, Result]:
    """In the order given, with the same few queries for any number. Check visibility first."""
    source = get_source()
    entries = Entry.objects.annotate(peaks=F("analysis__peaks")).in_bulk([h.entry_id for h in hits])
    # 0 is no moment's id. It keeps the number of queries the same on a page without moments.
    moments = Moment.objects.in_bulk([hit.moment_id or 0 for hit in hits])
    sounds = source.sounds().in_bulk([entry.sound_id for entry in entries.values()])
    results = {}
    for hit in hits:
        entry = entries.get(hit.entry_id)
        sound = sounds.get(entry.sound_id) if entry else None
        heard: Any = moments.get(hit.moment_id) if hit.moment_id else entry
        if entry and sound and heard:  # Any of them may just have been deleted.
            results[hit] = Result(
                sound,
                sound.pk,
                source.title(sound),
                source.tags(sound),
                heard.duration,
                heard.label or None,
                heard.probability if heard.label else None,
                entry.state,
                source.page_url(sound),
                source.audio_url(sound),
                bytes(heard.peaks or b""),
                hit.distance,
                *((heard.start, heard.end) if hit.moment_id else ()),
            )
    return results
