"""Run a scheme over a file or a stream."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from classifier import archive
from classifier.audio.decoding import AudioFile, refuse_if_too_long
from classifier.audio.recording import Progress
from classifier.features import feature_set_for
from classifier.limits import MAX_SECONDS
from classifier.model import Model, load_model
from classifier.segmentation import paper
from classifier.segmentation.adaptive import adaptive
from classifier.segmentation.contour import FRAME_RATE, Contour, trace
from classifier.segmentation.moments import THRESHOLDS, WINDOWS_FILE, Moment
from classifier.segmentation.tape import Tape, analysis_blocks
from classifier.stage import Stage

_MOMENT_PEAKS = 150


def pack_window_stage(stage: Stage, features: str) -> bytes:
    return archive.pack("window classifier", {"features": features}, stage.arrays())


@cache
def load_window_stage() -> Stage:
    stored = archive.unpack("window classifier", archive.read_file(archive.SHIPPED, WINDOWS_FILE))
    feature_set_for(stored.manifest["features"])
    return Stage.from_arrays(stored.arrays)


@dataclass(frozen=True)
class Segmenter:
    scheme: str = "default"
    threshold: float | None = None
    windows: Stage = field(default_factory=load_window_stage)
    """What the default scheme classifies with."""
    model: Model = field(default_factory=load_model)
    """What the paper's schemes classify with."""

    def file(
        self, file: AudioFile, *, max_seconds: float = MAX_SECONDS, progress: Progress | None = None
    ) -> list[Moment]:
        refuse_if_too_long(file, max_seconds)
        return self.stream(lambda: analysis_blocks(file, max_seconds, progress))

    def stream(self, blocks: Callable[[], Iterable[np.ndarray]]) -> list[Moment]:
        """`blocks` is called once for each pass, and gives mono samples at 32 kHz."""
        threshold = THRESHOLDS[self.scheme] if self.threshold is None else self.threshold
        contour = trace(blocks())
        tape = Tape(blocks())
        if self.scheme == "default":
            found = adaptive(contour, tape, self.windows)
        else:
            cells = {"fixed": paper.fixed_cells, "onset": paper.onset_cells}[self.scheme](contour)
            features = feature_set_for(self.model.features)
            found = paper.classify_cells(cells, tape, self.model.event, features, threshold)
        kept = (_finished(m, contour) for m in found if m.probability >= threshold)
        return [moment for moment in kept if moment.duration > 0]


def _finished(moment: Moment, contour: Contour) -> Moment:
    level = contour.level[int(moment.start * FRAME_RATE) : int(moment.end * FRAME_RATE) + 1]
    heights = np.maximum.reduceat(level, np.arange(_MOMENT_PEAKS) * len(level) // _MOMENT_PEAKS)
    peaks = np.round(255 * heights / max(heights.max(), 1e-30)).astype(np.uint8).tobytes()
    end = min(round(moment.end, 3), int(contour.duration * 1000) / 1000)
    return replace(moment, start=round(moment.start, 3), end=end, peaks=peaks)
