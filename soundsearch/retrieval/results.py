"""What a search returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Model

from classifier.taxonomy import event_of, kind_of
from soundsearch.models import Entry
from soundsearch.retrieval.counting import Count
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.query import Reading
from soundsearch.sources import get_source


@dataclass(frozen=True)
class Result:
    sound: Model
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

    @property
    def kind(self) -> str | None:
        return self.label and kind_of(self.label)

    @property
    def event(self) -> str | None:
        return self.label and event_of(self.label)


@dataclass(frozen=True)
class Page:
    """One page of results. Iterate over it."""

    results: list[Result]
    total: Count
    longer: Count
    """Matches that the length limit left out."""
    classes: dict[str, Count]
    """What narrowing the query's words to each label would give."""
    criteria: Criteria
    reading: Reading

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    @property
    def count(self) -> int:
        return self.total.value

    @property
    def has_next(self) -> bool:
        return self.criteria.end < self.count

    @property
    def has_previous(self) -> bool:
        return self.criteria.page > 1


def load_results(entry_ids: Sequence[int]) -> list[Result]:
    """In the order given, with the same few queries for any number. Check visibility first."""
    source = get_source()
    entries = Entry.objects.annotate(peaks=F("analysis__peaks")).in_bulk(entry_ids)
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
        )
        for pk in entry_ids
        if (entry := entries.get(pk)) and (sound := sounds.get(entry.sound_id))
    ]
