"""Divide a recording into regions of activity, and the background between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from classifier.segmentation.salience import FRAME_RATE, SalienceCurve

Span = tuple[int, int]
"""A first frame, and the frame after the last."""

# Decibels of salience at which activity starts, and below which it has ended.
STANDS_OUT, FADED = 7, 2.5
LONGEST_CELL = 4.9
"""Seconds. Such a cell fits CLAP's smaller image, and passes a length limit of 5 s."""
_SHORTEST_BACKGROUND = 2 * FRAME_RATE
_MARGIN = 6


@dataclass(frozen=True)
class Scale:
    """The time scale that suits a classifier, in seconds."""

    pause: float = 0.35
    """Activity goes on across a pause this long."""
    whole: float = 3
    """A region up to this long is one cell."""
    cell: float = 2
    background_cell: float = 3
    tail: float = 0
    """A moment goes on for this long after it has sunk into the background."""


@dataclass(frozen=True)
class Region:
    start: int
    end: int
    is_background: bool
    scale: Scale

    @property
    def cells(self) -> list[Span]:
        """Equal parts that each get one label."""
        seconds, scale = (self.end - self.start) / FRAME_RATE, self.scale
        usual = scale.background_cell if self.is_background else scale.cell
        count = 1 if seconds <= scale.whole else max(round(seconds / usual), 1)
        count += seconds / count > LONGEST_CELL
        return list(pairwise(np.linspace(self.start, self.end, count + 1).astype(int).tolist()))

    @property
    def windows(self) -> list[Span]:
        """What the classifier hears for each cell: the cell, and some of its neighbours."""
        margin = 0 if self.is_background else _MARGIN
        first, last = max(self.start - margin, 0), self.end + margin
        found = []
        for start, end in self.cells:
            spare = int(LONGEST_CELL * FRAME_RATE) - (end - start)
            reach = 0 if self.is_background else max(min(FRAME_RATE, spare) // 2, _MARGIN)
            found.append((max(start - reach, first), min(end + reach, last)))
        return found


def regions(curve: SalienceCurve, scale: Scale) -> list[Region]:
    active = active_runs(curve.salience, STANDS_OUT, FADED, round(scale.pause * FRAME_RATE))
    borders = [0, *(frame for span in active for frame in span), len(curve)]
    return [
        Region(start, end, number % 2 == 0, scale)
        for number, (start, end) in enumerate(pairwise(borders))
        if number % 2 or end - start >= _SHORTEST_BACKGROUND
    ]


def active_runs(values: np.ndarray, reaching: float, above: float, pause: int) -> list[Span]:
    """Runs that stay `above` one level and reach another, joined across short pauses."""
    edges = np.flatnonzero(np.diff(values > above, prepend=False, append=False))
    found: list[Span] = []
    if len(edges):
        tops = np.maximum.reduceat(values, edges[::2])
        for start, end in edges.reshape(-1, 2)[tops >= reaching].tolist():
            joins = bool(found) and start - found[-1][1] <= pause
            found.append((found.pop()[0] if joins else start, end))
    return found
