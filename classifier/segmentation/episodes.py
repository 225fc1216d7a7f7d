"""Divide a recording into episodes that stand out from its background, and the beds between."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from classifier.segmentation.contour import FRAME_RATE, Contour

Span = tuple[int, int]
"""A first frame, and the frame after the last."""

# Decibels of salience that start an episode, and below which it has ended.
STANDS_OUT, FADED = 7, 2.5
_LONGEST_PAUSE = round(0.35 * FRAME_RATE)
_SHORTEST_BED = 2 * FRAME_RATE
_WINDOW = 3 * FRAME_RATE
_MARGIN = 6


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    is_bed: bool

    @property
    def cells(self) -> list[Span]:
        """Equal parts that each get one verdict."""
        length = self.end - self.start
        count = (
            1 if length <= _WINDOW else round(length / (_WINDOW if self.is_bed else 2 * FRAME_RATE))
        )
        return list(pairwise(np.linspace(self.start, self.end, count + 1).astype(int).tolist()))

    @property
    def windows(self) -> list[Span]:
        """What the classifier hears for each cell: the cell, and some of its neighbours."""
        margin = 0 if self.is_bed else _MARGIN
        first, last = max(self.start - margin, 0), self.end + margin
        reach = 0 if self.is_bed else FRAME_RATE // 2
        return [(max(start - reach, first), min(end + reach, last)) for start, end in self.cells]


def stretches(contour: Contour) -> list[Stretch]:
    episodes = bursts(contour.salience, STANDS_OUT, FADED, _LONGEST_PAUSE)
    borders = [0, *(frame for episode in episodes for frame in episode), len(contour)]
    return [
        Stretch(start, end, is_bed=number % 2 == 0)
        for number, (start, end) in enumerate(pairwise(borders))
        if number % 2 or end - start >= _SHORTEST_BED
    ]


def bursts(values: np.ndarray, reaching: float, above: float, pause: int) -> list[Span]:
    """Runs that stay `above` one level and reach another, joined across short pauses."""
    edges = np.flatnonzero(np.diff(values > above, prepend=False, append=False))
    found: list[Span] = []
    if len(edges):
        tops = np.maximum.reduceat(values, edges[::2])
        for start, end in edges.reshape(-1, 2)[tops >= reaching].tolist():
            joins = bool(found) and start - found[-1][1] <= pause
            found.append((found.pop()[0] if joins else start, end))
    return found
