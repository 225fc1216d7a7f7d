"""The two schemes of Roma et al. (section 4.5): 2 s Hamming windows, and the clip classifier."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from classifier.audio.preparing import prepare
from classifier.features import FeatureSet
from classifier.features.envelopes import RATE
from classifier.segmentation.contour import FRAME_RATE, Contour
from classifier.segmentation.moments import Moment, merged
from classifier.segmentation.tape import Tape
from classifier.stage import Stage
from classifier.taxonomy import GAVER_EVENTS

_HAMMING = np.hamming(2 * RATE).astype(np.float32)

Cell = tuple[float, float, float]
"""The centre of a window, and the start and end of the time that its verdict stands for."""


def fixed_cells(contour: Contour) -> list[Cell]:
    borders = [*np.arange(0, contour.duration).tolist(), contour.duration]
    return [(start + 0.5, start, end) for start, end in pairwise(borders)]


def onset_cells(contour: Contour) -> list[Cell]:
    """A window centred on each onset, and more at one-second hops up to the next."""
    cells = []
    for onset, following in pairwise([0.0, *onsets(contour), contour.duration]):
        starts = onset + np.arange(max(1, round(following - onset)))
        cells += [(start, start, end) for start, end in pairwise([*starts.tolist(), following])]
    return [cell for cell in cells if cell[2] > cell[1]]


def onsets(contour: Contour) -> list[float]:
    """Rises in high-frequency content that pass a moving threshold, a quarter second apart."""
    content = contour.high_frequency_content
    rise = np.diff(content, prepend=content[0])
    threshold = 2 * uniform_filter1d(content, FRAME_RATE)
    is_onset = (rise > np.maximum(threshold, 1e-12)) & (
        rise == maximum_filter1d(rise, FRAME_RATE // 2)
    )
    return (np.flatnonzero(is_onset) / FRAME_RATE).tolist()


def classify_cells(
    cells: list[Cell], tape: Tape, stage: Stage, features: FeatureSet, threshold: float
) -> list[Moment]:
    found = []
    for centre, start, end in cells:
        first = round((centre - 1) * RATE)
        samples = tape.read(max(first, 0), first + 2 * RATE)
        if not np.ptp(samples):
            continue
        window = (samples - samples.mean()) * _HAMMING[max(-first, 0) :][: len(samples)]
        [probabilities] = stage.probabilities(features(prepare(window, RATE, features.rate))[None])
        event, probability = stage.classes[probabilities.argmax()], float(probabilities.max())
        if event in GAVER_EVENTS and probability >= threshold:
            found.append(Moment(start, end, event, probability))
    return merged(found, {})
