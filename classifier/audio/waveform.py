"""Peaks for drawing a waveform, from a stream whose length is not known in advance."""

import numpy as np

PEAKS = 600
_MAX_BINS = 16 * PEAKS


class Waveform:
    def __init__(self) -> None:
        self._lows = self._highs = np.zeros(0, dtype=np.float32)
        self._bin_size = 1
        self._samples = 0

    def add(self, block: np.ndarray) -> None:
        while self._samples + len(block) > _MAX_BINS * self._bin_size:
            pairs = np.arange(0, len(self._lows), 2)
            self._lows = np.minimum.reduceat(self._lows, pairs)
            self._highs = np.maximum.reduceat(self._highs, pairs)
            self._bin_size *= 2
        unfilled = -self._samples % self._bin_size
        if unfilled:
            self._lows[-1] = min(self._lows[-1], block[:unfilled].min())
            self._highs[-1] = max(self._highs[-1], block[:unfilled].max())
        starts = np.arange(unfilled, len(block), self._bin_size)
        self._lows = np.concatenate([self._lows, np.minimum.reduceat(block, starts)])
        self._highs = np.concatenate([self._highs, np.maximum.reduceat(block, starts)])
        self._samples += len(block)

    def peaks(self) -> bytes:
        """`PEAKS` heights from 0 to 255, the tallest 255, measured from the resting level."""
        rest = np.median(self._lows + self._highs) / 2
        heights = np.maximum(self._highs - rest, rest - self._lows)
        heights = np.maximum.reduceat(heights, np.arange(PEAKS) * len(heights) // PEAKS)
        return np.round(255 * heights / max(heights.max(), 1e-30)).astype(np.uint8).tobytes()
