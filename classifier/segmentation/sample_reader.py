"""Read stretches of a stream by their position, so that no result depends on its blocks."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from classifier.audio.decoding import AudioFile, open_audio
from classifier.audio.mixing import mono_blocks
from classifier.audio.recording import Progress
from classifier.features.envelopes import RATE


class SampleReader:
    def __init__(self, blocks: Iterable[np.ndarray]) -> None:
        self._blocks = iter(blocks)
        self._held = np.zeros(0, dtype=np.float32)
        self._position = 0

    def read(self, start: int, end: int) -> np.ndarray:
        """Shorter at the end of the stream. `start` must never go back."""
        assert start >= self._position
        parts, reached = [self._held], self._position + len(self._held)
        while reached < end and (block := next(self._blocks, None)) is not None:
            if reached <= start:
                parts, self._position = [], reached
            parts.append(block)
            reached += len(block)
        held = np.concatenate(parts) if len(parts) > 1 else parts[0]
        skip = min(start - self._position, len(held))
        self._held, self._position = held[skip:], self._position + skip
        return self._held[: end - start]


def analysis_blocks(
    file: AudioFile, max_seconds: float, progress: Progress | None
) -> Iterator[np.ndarray]:
    """The file in mono, at the rate of the default features."""
    with open_audio(file, max_seconds=max_seconds) as stream:
        resampler = soxr.ResampleStream(stream.rate, RATE, 1)
        offset = None
        for block in mono_blocks(stream):
            # Starting from the first sample keeps a DC offset from sounding like a click.
            offset = block[0] if offset is None else offset
            yield resampler.resample_chunk(block - offset)
            if progress:
                progress(stream.seconds)
        yield resampler.resample_chunk(np.zeros(0, dtype=np.float32), last=True)
