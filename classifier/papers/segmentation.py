"""The two schemes of Roma et al. (section 4.5): 2 s Hamming windows, and the clip classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from classifier.audio.preparing import prepare
from classifier.encoder.audio import features_for
from classifier.features import FeatureSet
from classifier.features.envelopes import RATE
from classifier.models.kernel import KernelClassifier
from classifier.models.model import Model, load_model
from classifier.segmentation.moments import THRESHOLDS, Moment, merged
from classifier.segmentation.salience import FRAME_RATE, SalienceCurve
from classifier.segmentation.sample_reader import SampleReader
from classifier.segmentation.segmenter import Segmenter
from classifier.segmentation.windows import WindowClassifier
from classifier.taxonomy import GAVER_EVENTS

_HAMMING = np.hamming(2 * RATE).astype(np.float32)

Cell = tuple[float, float, float]
"""The centre of a window, and the start and end of the time that its label applies to."""


def fixed_cells(curve: SalienceCurve) -> list[Cell]:
    borders = [*np.arange(0, curve.duration).tolist(), curve.duration]
    return [(start + 0.5, start, end) for start, end in pairwise(borders)]


def onset_cells(curve: SalienceCurve) -> list[Cell]:
    """A window centred on each onset, and more at one-second hops up to the next."""
    cells = []
    for onset, following in pairwise([0.0, *onsets(curve), curve.duration]):
        starts = onset + np.arange(max(1, round(following - onset)))
        cells += [(start, start, end) for start, end in pairwise([*starts.tolist(), following])]
    return [cell for cell in cells if cell[2] > cell[1]]


def onsets(curve: SalienceCurve) -> list[float]:
    """Rises in high-frequency content that pass a moving threshold, a quarter second apart."""
    content = curve.high_frequency_content
    rise = np.diff(content, prepend=content[0])
    threshold = 2 * uniform_filter1d(content, FRAME_RATE)
    is_onset = (rise > np.maximum(threshold, 1e-12)) & (
        rise == maximum_filter1d(rise, FRAME_RATE // 2)
    )
    return (np.flatnonzero(is_onset) / FRAME_RATE).tolist()


def classify_cells(
    cells: list[Cell],
    reader: SampleReader,
    classifier: KernelClassifier,
    features: FeatureSet,
    threshold: float,
) -> list[Moment]:
    found = []
    for centre, start, end in cells:
        first = round((centre - 1) * RATE)
        samples = reader.read(max(first, 0), first + 2 * RATE)
        if not np.ptp(samples):
            continue
        window = (samples - samples.mean()) * _HAMMING[max(-first, 0) :][: len(samples)]
        [probabilities] = classifier.probabilities(
            features(prepare(window, RATE, features.rate))[None]
        )
        event, probability = classifier.classes[probabilities.argmax()], float(probabilities.max())
        if event in GAVER_EVENTS and probability >= threshold:
            found.append(Moment(start, end, event, probability))
    return merged(found, {})


@dataclass(frozen=True)
class PaperSegmenter(Segmenter):
    cells: Callable[[SalienceCurve], list[Cell]] = field(default=fixed_cells)
    model: Model = field(default_factory=load_model)

    def label(self, curve: SalienceCurve, reader: SampleReader) -> list[Moment]:
        features = features_for(self.model.features, self.windows.encoder)
        return classify_cells(self.cells(curve), reader, self.model.event, features, self.threshold)


def segmenter_for(
    scheme: str, threshold: float | None, model: Model, windows: WindowClassifier
) -> Segmenter:
    """The default scheme, or one of the paper's, which classify with `model`."""
    threshold = THRESHOLDS[scheme] if threshold is None else threshold
    if scheme == "default":
        return Segmenter(threshold, windows)
    cells = {"fixed": fixed_cells, "onset": onset_cells}[scheme]
    return PaperSegmenter(threshold, windows, cells=cells, model=model)
