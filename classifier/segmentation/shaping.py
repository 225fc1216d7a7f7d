"""Make labelled stretches fit to be heard and searched. A cell is the time of one window."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

import numpy as np
from scipy.signal import find_peaks

from classifier.segmentation.activity import LONGEST_CELL
from classifier.segmentation.moments import Moment
from classifier.segmentation.salience import FRAME_RATE, SalienceCurve
from classifier.segmentation.windows import BACKGROUND
from classifier.taxonomy import GAVER_EVENTS

SHORTEST_SECONDS, _BLIP = 0.3, 0.2
_LONGEST_DRIPPING, _DROP_SECONDS = 10, 1.2


def features_within(moment: Moment, cells: list[Moment]) -> np.ndarray | None:
    """Moments of one cell share its array, so that it is stored once."""
    inside = _overlapping(moment, cells)
    if len(inside) == 1:
        return inside[0].features
    weights = [min(c.end, moment.end) - max(c.start, moment.start) for c in inside]
    return np.average([c.features for c in inside], axis=0, weights=weights).astype(np.float32)


def _overlapping(moment: Moment, cells: list[Moment]) -> list[Moment]:
    first = bisect_right(cells, moment.start, key=attrgetter("end"))
    return cells[first : bisect_left(cells, moment.end, key=attrgetter("start"))]


def drips_apart(moment: Moment, curve: SalienceCurve, cells: list[Moment]) -> list[Moment]:
    """Long dripping is a moment for each clear drop, unless they come so thick as to be rain."""
    if moment.event != "drip" or moment.duration <= _LONGEST_DRIPPING:
        return [moment]
    first = round(moment.start * FRAME_RATE)
    salience = curve.salience[first : round(moment.end * FRAME_RATE)]
    peaks, _ = find_peaks(salience, salience.max() - 18, distance=FRAME_RATE, prominence=15)
    if not moment.duration / 10 <= len(peaks) <= 0.7 * moment.duration:
        return [moment]
    starts = []
    for peak in peaks:
        before = salience[max(peak - FRAME_RATE // 5, 0) : peak + 1]
        rise = np.flatnonzero(before <= max(before[-1] - 12, before.min()))[-1]
        starts.append(float(first + peak - (len(before) - 1 - rise)) / FRAME_RATE)
    drops = [
        replace(moment, start=start, end=min(start + _DROP_SECONDS, following))
        for start, following in pairwise([*starts, moment.end])
    ]
    return [
        replace(d, features=features_within(d, cells)) if _overlapping(d, cells) else d
        for d in drops
    ]


def with_tails(moments: list[Moment], tail: float, duration: float) -> list[Moment]:
    limits = [*(moment.start for moment in moments[1:]), duration]
    return [
        replace(moment, end=max(min(moment.end + tail, limit), moment.end))
        for moment, limit in zip(moments, limits, strict=False)
    ]


def audible(moments: list[Moment], duration: float) -> list[Moment]:
    """Lengthen the shortest. One that has no room joins the next, or is dropped as part of it."""
    kept: list[Moment] = []
    for moment in moments:
        if kept and moment.start < kept[-1].end:
            if moment.event == kept[-1].event:
                kept[-1] = replace(kept[-1], end=max(moment.end, kept[-1].end))
                continue
            kept.pop()
        earliest = kept[-1].end if kept else 0
        start = min(moment.start, max(duration - SHORTEST_SECONDS, earliest))
        if (end := min(max(moment.end, start + SHORTEST_SECONDS), duration)) - start > _BLIP:
            kept.append(replace(moment, start=start, end=end))
    return kept


def excerpts(moments: list[Moment], cells: list[Moment], with_non_events: bool) -> list[Moment]:
    """The cells of each long moment, and those that hold something other than an event."""
    found = []
    for moment in (moment for moment in moments if moment.duration > LONGEST_CELL):
        for cell in _overlapping(moment, cells):
            start, end = max(cell.start, moment.start), min(cell.end, moment.end)
            if end - start >= 1 and cell.event == moment.event:
                found.append(replace(cell, start=start, end=end, within=moment.duration))
    for cell in cells if with_non_events else ():
        if cell.event not in (*GAVER_EVENTS, BACKGROUND):
            end = max(cell.end, cell.start + SHORTEST_SECONDS)
            found.append(replace(cell, end=end, within=math.inf))
    return sorted(found, key=attrgetter("start"))
