"""One result, as the viewer gets it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from django.db import connections

from classifier.categories.tree import split
from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import event_of, kind_of
from soundsearch.engines.plan import Hit
from soundsearch.models import Entry, database
from soundsearch.models.lookups import id_list
from soundsearch.sources import get_source

_ROWS = """
    SELECT id, sound_id, state, duration, label, probability, peaks, NULL, NULL, category
    FROM soundsearch_entry LEFT JOIN soundsearch_analysis ON entry_id = id WHERE id IN ({0})
    UNION ALL SELECT -id, NULL, NULL, duration, label, probability, peaks, start, "end", category
    FROM soundsearch_moment WHERE id IN ({0})
"""
_JOINED_PEAKS = 600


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
    category_path: str = ""
    moment_id: int | None = field(default=None, repr=False, compare=False)
    """The row that gives a moment its label. A correction may replace it."""

    @property
    def category(self) -> str | None:
        return split(self.category_path)[1]

    @property
    def category_parent(self) -> str | None:
        return split(self.category_path)[0]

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
    rows, as_key = _rows(hits), Entry._meta.get_field("sound").target_field.to_python
    keys = {pk: as_key(row.key) for pk, row in rows.items() if pk > 0}
    sounds = source.loaded().in_bulk(keys.values())
    is_own_rule, results = source.overrides("audio_url", "allows_excerpts"), {}
    for hit in hits:
        # Any of them may just have been deleted.
        if (sound := sounds.get(keys.get(hit.entry_id))) and (row := rows.get(hit.item_id)):
            row = _joined(row, [rows[-pk] for pk in hit.pieces if -pk in rows])
            results[hit] = Result(
                sound,
                sound.pk,
                source.title(sound),
                source.tags(sound),
                row.duration,
                row.label or None,
                row.probability if row.label else None,
                rows[hit.entry_id].state,
                source.page_url(sound),
                url := source.audio_url(sound),
                bytes(row.peaks or b""),
                hit.distance,
                row.start,
                row.end,
                hit.matched,
                source.result_fields(sound),
                hit.group,
                hit.others_in_group,
                allows_excerpts=source.allows_excerpts(sound) if is_own_rule else bool(url),
                site_classes=hit.site_classes,
                explanation=hit.explanation,
                category_path=row.category or "",
                moment_id=hit.moment_id,
            )
    return results


class _Row(NamedTuple):
    key: Any
    state: str
    duration: float | None
    label: str
    probability: float
    peaks: bytes
    start: Any
    end: Any
    category: str | None


def _rows(hits: Sequence[Hit]) -> dict[int, _Row]:
    """By item. Every search asks this, and the ORM would take longer over it than the database."""
    entries = id_list(hit.entry_id for hit in hits)
    moments = id_list(pk for hit in hits for pk in (hit.moment_id, *hit.pieces) if pk)
    with connections[database()].cursor() as cursor:
        cursor.execute(_ROWS.format(entries.sql), [*entries.params, *moments.params])
        return {pk: _Row(*rest) for pk, *rest in cursor.fetchall()}


def _joined(own: _Row, pieces: list[_Row]) -> _Row:
    """Several pieces give one span under the hit's own label, with their waveforms side by side."""
    if len(pieces) < 2:
        return own
    start, end = min(piece.start for piece in pieces), max(piece.end for piece in pieces)
    times, peaks = np.linspace(start, end, _JOINED_PEAKS), np.zeros(_JOINED_PEAKS)
    for piece in (piece for piece in pieces if piece.peaks):
        heights = np.frombuffer(piece.peaks, np.uint8)
        own_times = np.linspace(piece.start, piece.end, len(heights))
        peaks = np.maximum(peaks, np.interp(times, own_times, heights, 0, 0))
    joined = peaks.astype(np.uint8).tobytes()
    return own._replace(duration=round(end - start, 3), peaks=joined, start=start, end=end)
