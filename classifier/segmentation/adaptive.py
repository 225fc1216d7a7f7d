"""The default scheme. Windows fit the sound, and each event has its own time scale."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import find_peaks

from classifier.models.kernel import softmax
from classifier.segmentation import shaping
from classifier.segmentation.activity import (
    FADED,
    LONGEST_CELL,
    STANDS_OUT,
    Region,
    Span,
    active_runs,
    regions,
)
from classifier.segmentation.moments import Moment, merged
from classifier.segmentation.salience import FRAME_RATE, SalienceCurve
from classifier.segmentation.sample_reader import SampleReader
from classifier.segmentation.windows import BACKGROUND, WindowClassifier, window_samples
from classifier.taxonomy import GAVER_EVENTS

# Sudden events end once they have fallen this many decibels from their peak.
_SUDDEN = {"impact": 40, "whoosh": 40, "splash": 40, "explosion": 50}
_LONGEST_SUDDEN, _SWELL = 8 * FRAME_RATE, FRAME_RATE // 2
# Only these can go on so long that they are the background.
_LASTING = ("wind", "ripple", "pour", "rolling", "drip", "splash")
_JOIN_SECONDS = {"scraping": 0.5, "deformation": 0.5, **dict.fromkeys(_LASTING, 2.0)}
_JOIN_SECONDS |= {**dict.fromkeys(_SUDDEN, -1.0), "splash": 0.3}
_SWITCH_COST = 4.0
_AGREEMENT, _MOST_WINDOWS = 0.2, 6
# A gurgle or a gust that stands out less than this belongs to the lasting event around it.
_FAINT_DECIBELS = 14
# Background shorter than this is only a pause between events, and gives no moment.
_SHORTEST_BACKGROUND = 5 * FRAME_RATE
_QUIETEST = 1e-7
_WINDOWS_AN_HOUR = 1400


def adaptive(
    curve: SalienceCurve, reader: SampleReader, classifier: WindowClassifier
) -> list[Moment]:
    """The moments in time order, and then the excerpts."""
    found: list[Moment] = []
    heard: list[Moment] = []
    for group in _groups(curve, _affordable(curve, classifier)):
        cells = [(cell, region) for region in group for cell in region.cells]
        windows = (window_samples(reader, w) for region in group for w in region.windows)
        features = np.stack(list(map(classifier.features, windows)))
        evidence = _evidence(cells, features, classifier)
        first = 0
        for label, run in groupby(_steadiest_path(evidence)):
            rows = slice(first, first := first + len(list(run)))
            weights = np.array([_loudness(curve, cell) for cell, _ in cells[rows]])
            # Windows that agree add to the evidence, though far less than independent ones would.
            agreement = min(len(weights), _MOST_WINDOWS) ** _AGREEMENT
            mean = np.average(evidence[rows], axis=0, weights=weights)
            event, probability = (
                classifier.classes[label],
                softmax(agreement * mean[None])[0, label],
            )
            own = [
                Moment(start / FRAME_RATE, end / FRAME_RATE, event, float(chance), row)
                for ((start, end), _), chance, row in zip(
                    cells[rows], softmax(evidence[rows])[:, label], features[rows], strict=True
                )
            ]
            heard += own
            for start, end in _spans(curve, cells[rows], event):
                moment = Moment(start / FRAME_RATE, end / FRAME_RATE, event, float(probability))
                found.append(replace(moment, features=shaping.features_within(moment, own)))
    moments = [
        part for m in merged(found, _JOIN_SECONDS) for part in shaping.drips_apart(m, curve, heard)
    ]
    moments = shaping.with_tails(
        shaping.audible(moments, curve.duration), classifier.scale.tail, curve.duration
    )
    return moments + shaping.excerpts(moments, heard, with_non_events=bool(classifier.encoder))


def _affordable(curve: SalienceCurve, classifier: WindowClassifier) -> list[Region]:
    """Where there are very many short sounds, such as ticks, the encoder hears several at once."""
    scale, most = classifier.scale, _WINDOWS_AN_HOUR * (curve.duration + 120) / 3600
    while True:
        found = regions(curve, scale)
        if not classifier.encoder or sum(len(region.cells) for region in found) <= most:
            return found
        scale = replace(scale, pause=1.5 * scale.pause, whole=LONGEST_CELL, cell=4)


def _groups(curve: SalienceCurve, found: list[Region]) -> Iterator[list[Region]]:
    """Regions to judge together: one of clear activity, or background with faint activity."""

    def is_clear(region: Region) -> bool:
        top = curve.salience[region.start : region.end].max()
        return not region.is_background and top > _FAINT_DECIBELS

    audible = (r for r in found if curve.level[r.start : r.end].max() > _QUIETEST)
    group: list[Region] = []
    for region in audible:
        if group and (is_clear(region) or is_clear(group[-1])):
            yield group
            group = []
        group.append(region)
    if group:
        yield group


def _evidence(
    cells: list[tuple[Span, Region]], features: np.ndarray, classifier: WindowClassifier
) -> np.ndarray:
    """Log probabilities, of shape (cells, classes)."""
    parts = np.array_split(features, len(features) // 500 + 1)
    probabilities = np.concatenate(list(map(classifier.probabilities, parts)))
    is_background = np.array([region.is_background for _, region in cells])
    impossible = np.outer(
        is_background, [c in GAVER_EVENTS and c not in _LASTING for c in classifier.classes]
    )
    spare = (probabilities * impossible).sum(axis=1)
    probabilities[impossible] = 0
    probabilities[:, classifier.classes.index(BACKGROUND)] += spare
    return np.log(probabilities + 1e-3)


def _loudness(curve: SalienceCurve, cell: Span) -> float:
    return float(curve.level[slice(*cell)].sum()) + 1e-12


def _steadiest_path(evidence: np.ndarray) -> list[int]:
    """The likeliest class of each cell, where changing class has a cost (Viterbi)."""
    scores = [evidence[0]]
    for row in evidence[1:]:
        scores.append(row + np.maximum(scores[-1], scores[-1].max() - _SWITCH_COST))
    path = [int(scores[-1].argmax())]
    for score in reversed(scores[:-1]):
        stays = score[path[-1]] >= score.max() - _SWITCH_COST
        path.append(path[-1] if stays else int(score.argmax()))
    return path[::-1]


def _spans(curve: SalienceCurve, cells: list[tuple[Span, Region]], event: str) -> list[Span]:
    """Where a run of cells with one label really sounds."""
    span, parts = (cells[0][0][0], cells[-1][0][1]), {region for _, region in cells}
    has_background = any(region.is_background for region in parts)
    if event in _LASTING and (has_background or len(parts) > 1):
        return [] if has_background and span[1] - span[0] < _SHORTEST_BACKGROUND else [span]
    if event in _SUDDEN:
        return _occurrences(curve, span, event)
    return [span] if event in GAVER_EVENTS else []


def _occurrences(curve: SalienceCurve, span: Span, event: str) -> list[Span]:
    """A sudden event gets a moment for each time that it sounds, cut close."""
    salience = curve.salience[slice(*span)]
    top = float(salience.max())
    faded = min(max(top - _SUDDEN[event], FADED), top - 1)
    pause = FRAME_RATE // (12 if event == "impact" else 3)
    reach = top - (32 if event == "impact" else 20)  # A bounce is far softer than its drop.
    parts = active_runs(salience, max(reach, min(top, STANDS_OUT)), faded, pause)
    return [
        (span[0] + start + first, span[0] + start + last)
        for start, end in parts
        for first, last in _split_at_swells(curve.level[span[0] + start : span[0] + end])
    ]


def _split_at_swells(level: np.ndarray) -> list[Span]:
    """Cut a long run where it swells anew, as thunder does, and drop what only rumbles between."""
    if len(level) < _LONGEST_SUDDEN:
        return [(0, len(level))]
    decibels = 20 * np.log10(maximum_filter1d(level, _SWELL) + 1e-9)
    peaks, _ = find_peaks(
        np.pad(decibels, 1, constant_values=-200), decibels.max() - 15, prominence=10
    )
    valleys = [a + int(decibels[a:b].argmin()) for a, b in pairwise(peaks - 1)]
    found = []
    for peak, (first, last) in zip(peaks - 1, pairwise([0, *valleys, len(level)]), strict=True):
        rise = np.flatnonzero(
            decibels[first:peak] < max(decibels[peak] - 18, decibels[first : peak + 1].min() + 3)
        )
        fall = np.flatnonzero(decibels[peak:last] < decibels[peak] - 32)
        found.append(
            (
                first + int(rise[-1]) if len(rise) else first,
                peak + int(fall[0]) if len(fall) else last,
            )
        )
    return [(int(start), int(end)) for start, end in found]
