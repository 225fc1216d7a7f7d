"""Moments, and the rule that joins neighbours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from classifier.models import archive

# Each scheme's lowest probability. The default's classifier also spreads its probability over
# speech, music and background, which it rejects outright, so it needs a lower bar than the paper's.
THRESHOLDS = {"default": 0.35, "fixed": 0.6, "onset": 0.6}
WINDOWS_FILE = "windows.npz"
LONG_SECONDS = 20
"""A site segments a recording this long, and searches a moment this long by its excerpts."""
SCHEMES = tuple(THRESHOLDS)
_SCHEME_VERSION = b"2"


@dataclass(frozen=True)
class Moment:
    start: float
    end: float
    event: str
    probability: float
    features: np.ndarray | None = field(default=None, compare=False, repr=False)
    """As `WindowClassifier.features` gives them."""
    peaks: bytes = field(default=b"", compare=False, repr=False)
    within: float | None = None
    """Set for an excerpt, which is for search and not for the timeline: the length of the moment
    that it is part of, or infinity if it holds speech, music or something else that is no event."""

    @property
    def duration(self) -> float:
        return self.end - self.start


@cache
def segmentation_id() -> str:
    """Changes with the scheme or its classifier, so that stored moments can be renewed."""
    return archive.fingerprint(archive.read_file(archive.SHIPPED, WINDOWS_FILE) + _SCHEME_VERSION)


def merged(moments: Iterable[Moment], gaps: Mapping[str, float]) -> list[Moment]:
    """Join neighbours of one event that are at most its gap apart. They must be in time order."""
    runs: list[list[Moment]] = []
    for moment in moments:
        last = runs[-1][-1] if runs else None
        gap = gaps.get(moment.event, 0) + 1e-9
        if last and last.event == moment.event and moment.start - last.end <= gap:
            runs[-1].append(moment)
        else:
            runs.append([moment])
    return list(map(_joined, runs))


def _joined(run: list[Moment]) -> Moment:
    if len(run) == 1:
        return run[0]
    weights = [moment.duration for moment in run]
    rows = [moment.features for moment in run if moment.features is not None]
    return Moment(
        run[0].start,
        run[-1].end,
        run[0].event,
        float(np.average([moment.probability for moment in run], weights=weights)),
        np.average(rows, axis=0, weights=weights).astype(np.float32) if rows else None,
    )
