"""Divide a recording into regions of activity, and the background between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from classifier.segmentation.salience import FRAME_RATE, SalienceCurve

Span = tuple[int, int]
"""A first frame, and the frame after the last."""

# Decibels of salience at which activity starts, and below which it has ended.
STANDS_OUT, FADED = 7, 2.5
_LONGEST_PAUSE = round(0.35 * FRAME_RATE)
_SHORTEST_BACKGROUND = 2 * FRAME_RATE
_WINDOW = 3 * FRAME_RATE
_MARGIN = 6


@dataclass(frozen=True)
class Region:
    start: int
    end: int
    is_background: bool

    @property
    def cells(self) -> list[Span]:
        """Equal parts that each get one label."""
        length = self.end - self.start
        count = (
            1
            if length <= _WINDOW
            else round(length / (_WINDOW if self.is_background else 2 * FRAME_RATE))
        )
        return list(pairwise(np.linspace(self.start, self.end, count + 1).astype(int).tolist()))

    @property
    def windows(self) -> list[Span]:
        """What the classifier hears for each cell: the cell, and some of its neighbours."""
        margin = 0 if self.is_background else _MARGIN
        first, last = max(self.start - margin, 0), self.end + margin
        reach = 0 if self.is_background else FRAME_RATE // 2
        return [(max(start - reach, first), min(end + reach, last)) for start, end in self.cells]


def regions(curve: SalienceCurve) -> list[Region]:
    active = active_runs(curve.salience, STANDS_OUT, FADED, _LONGEST_PAUSE)
    borders = [0, *(frame for span in active for frame in span), len(curve)]
    return [
        Region(start, end, is_background=number % 2 == 0)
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
