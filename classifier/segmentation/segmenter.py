"""Run a scheme over a file or a stream."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from classifier.audio.decoding import AudioFile, refuse_if_too_long
from classifier.audio.recording import Progress
from classifier.limits import MAX_SECONDS
from classifier.segmentation.adaptive import adaptive
from classifier.segmentation.moments import THRESHOLDS, Moment
from classifier.segmentation.salience import FRAME_RATE, SalienceCurve, measure_salience
from classifier.segmentation.sample_reader import SampleReader, analysis_blocks
from classifier.segmentation.windows import WindowClassifier

_MOMENT_PEAKS = 150


@dataclass(frozen=True)
class Segmenter:
    """The default scheme."""

    threshold: float = THRESHOLDS["default"]
    windows: WindowClassifier = field(default_factory=WindowClassifier)
    with_excerpts: bool = False

    def file(
        self, file: AudioFile, *, max_seconds: float = MAX_SECONDS, progress: Progress | None = None
    ) -> list[Moment]:
        refuse_if_too_long(file, max_seconds)
        return self.stream(lambda: analysis_blocks(file, max_seconds, progress))

    def stream(self, blocks: Callable[[], Iterable[np.ndarray]]) -> list[Moment]:
        """`blocks` is called once for each pass, and gives mono samples at 32 kHz."""
        curve = measure_salience(blocks())
        found = self.label(curve, SampleReader(blocks()))
        # An excerpt may be found by its sound, however unsure its label is.
        wanted = (
            m
            for m in found
            if (m.probability >= self.threshold if m.within is None else self.with_excerpts)
        )
        kept = (_finished(moment, curve) for moment in wanted)
        return [moment for moment in kept if moment.duration > 0]

    def label(self, curve: SalienceCurve, reader: SampleReader) -> list[Moment]:
        return adaptive(curve, reader, self.windows)


def _finished(moment: Moment, curve: SalienceCurve) -> Moment:
    level = curve.level[int(moment.start * FRAME_RATE) : int(moment.end * FRAME_RATE) + 1]
    heights = np.maximum.reduceat(level, np.arange(_MOMENT_PEAKS) * len(level) // _MOMENT_PEAKS)
    peaks = np.round(255 * heights / max(heights.max(), 1e-30)).astype(np.uint8).tobytes()
    end = min(round(moment.end, 3), int(curve.duration * 1000) / 1000)
    return replace(moment, start=round(moment.start, 3), end=end, peaks=peaks)
