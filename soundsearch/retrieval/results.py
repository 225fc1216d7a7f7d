"""One result, as the viewer gets it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db import connections

from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import event_of, kind_of
from soundsearch.models import Entry, Moment, database
from soundsearch.models.lookups import id_list
from soundsearch.sources import get_source

_ENTRIES = (
    "SELECT id, sound_id, state, duration, label, probability, peaks FROM soundsearch_entry "
    "LEFT JOIN soundsearch_analysis ON entry_id = id"
)
_MOMENTS = 'SELECT id, duration, label, probability, peaks, start, "end" FROM soundsearch_moment'
_JOINED_PEAKS = 600


@dataclass(frozen=True)
class Hit:
    entry_id: int
    moment_id: int | None = None
    distance: float | None = None
    matched: str | None = None
    site_classes: tuple[str, ...] = ()
    pieces: tuple[int, ...] = ()
    """If neighbouring moments are listed as one with this one, all their ids in time order."""
    explanation: dict[str, float] | None = field(default=None, compare=False)

    @property
    def item_id(self) -> int:
        return -self.moment_id if self.moment_id else self.entry_id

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
    matched: str | None = None
    """Why a search found it: `text`, `sound` or `both`."""
    fields: dict[str, Any] = field(default_factory=dict)
    group: str | None = None
    """In a grouped search, the value that filters for its group."""
    others_in_group: int | None = None
    """In a grouped search, how many more matches its group has."""
    allows_excerpts: bool = False
    site_classes: tuple[str, ...] = ()
    explanation: dict[str, float] | None = None
    """With `explain`, the parts that add up to its score."""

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
    by_entry = _rows(_ENTRIES, (hit.entry_id for hit in hits))
    by_moment = _rows(_MOMENTS, (pk for hit in hits for pk in (hit.moment_id, *hit.pieces) if pk))
    as_key = Entry._meta.get_field("sound").target_field.to_python
    by_entry = {pk: (as_key(key), *rest) for pk, (key, *rest) in by_entry.items()}
    sounds = source.loaded().in_bulk([key for key, *_ in by_entry.values()])
    is_own_rule, results = source.overrides("audio_url", "allows_excerpts"), {}
    for hit in hits:
        key, state, *whole = by_entry.get(hit.entry_id, (None, None))
        heard = _moment(hit, by_moment) if hit.moment_id else (*whole, None, None)
        if (sound := sounds.get(key)) and heard:  # Any of them may just have been deleted.
            duration, label, probability, peaks, start, end = heard
            results[hit] = Result(
                sound,
                sound.pk,
                source.title(sound),
                source.tags(sound),
                duration,
                label or None,
                probability if label else None,
                state,
                source.page_url(sound),
                url := source.audio_url(sound),
                bytes(peaks or b""),
                hit.distance,
                start,
                end,
                hit.matched,
                source.result_fields(sound),
                allows_excerpts=source.allows_excerpts(sound) if is_own_rule else bool(url),
                site_classes=hit.site_classes,
                explanation=hit.explanation,
            )
    return results


def _moment(hit: Hit, rows: dict[int, tuple[Any, ...]]) -> tuple[Any, ...] | None:
    """Several pieces give one span under the hit's own label, with their waveforms side by side."""
    own, pieces = rows.get(hit.moment_id or 0), [rows[pk] for pk in hit.pieces if pk in rows]
    if own is None or len(pieces) < 2:
        return own
    start, end = min(piece[4] for piece in pieces), max(piece[5] for piece in pieces)
    times, peaks = np.linspace(start, end, _JOINED_PEAKS), np.zeros(_JOINED_PEAKS)
    for *_, data, first, last in (piece for piece in pieces if piece[3]):
        heights = np.frombuffer(data, np.uint8)
        peaks = np.maximum(
            peaks, np.interp(times, np.linspace(first, last, len(heights)), heights, 0, 0)
        )
    return round(end - start, 3), own[1], own[2], peaks.astype(np.uint8).tobytes(), start, end


def _rows(select: str, ids: Iterable[int]) -> dict[int, tuple[Any, ...]]:
    """Every search asks these, and the ORM would take longer over them than the database."""
    wanted = id_list(ids)
    with connections[database()].cursor() as cursor:
        cursor.execute(f"{select} WHERE id IN ({wanted.sql})", wanted.params)
        return {row[0]: row[1:] for row in cursor.fetchall()}
