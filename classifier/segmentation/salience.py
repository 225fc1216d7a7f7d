"""The first pass: a few numbers for every 8 ms of a recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from classifier.features.envelopes import RATE
from classifier.features.spectra import mel_bank, power_spectra
from classifier.segmentation.sample_reader import SampleReader

FRAME, HOP = 512, 256
FRAME_RATE = RATE // HOP
_BANDS = 12
_CHUNK = 20 * FRAME_RATE
# The background is the quietest third of a second in the twelve seconds before or after.
_STEADY, _CONTEXT = 41, 12 * FRAME_RATE
_EDGE = 4 * FRAME_RATE
_DEEPEST_BACKGROUND = 10 ** (-55 / 10)
_SILENCE = 1e-16


@dataclass(frozen=True)
class SalienceCurve:
    salience: np.ndarray
    """Decibels above the background, band by band, so that rumble does not hide a click."""
    level: np.ndarray
    """The highest sample of each frame, from the frame's own mean."""
    high_frequency_content: np.ndarray
    duration: float

    def __len__(self) -> int:
        return len(self.level)


def measure_salience(blocks: Iterable[np.ndarray]) -> SalienceCurve:
    power, level, content, samples = _measure(SampleReader(blocks))
    salience = np.zeros(len(power), dtype=np.float32)
    for start in range(0, len(power), 3 * _CHUNK):
        first, end = max(start - _CONTEXT - _STEADY, 0), start + 3 * _CHUNK
        around = np.exp(power[first : end + _CONTEXT + _STEADY].astype(np.float64))
        salience[start:end] = _salience(around)[start - first : end - first]
    return SalienceCurve(salience, level, content, samples / RATE)


def _measure(reader: SampleReader) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Band power is kept as half-precision logarithms: 11 MB an hour."""
    bank, bins = mel_bank(RATE, FRAME, _BANDS, 30, 14_000), np.arange(FRAME // 2 + 1, dtype="f4")
    chunks: list[tuple[np.ndarray, ...]] = []
    samples = 0
    for start in count(0, _CHUNK * HOP):
        audio = reader.read(start, start + (_CHUNK + 1) * HOP)
        if not len(audio) and chunks:
            break
        samples, frames = start + len(audio), min(_CHUNK, max(1, -(-len(audio) // HOP)))
        padded = np.pad(audio, (0, 2 * FRAME), "edge") if len(audio) else np.zeros(FRAME, "f4")
        framed = sliding_window_view(padded, FRAME)[::HOP][:frames]
        framed = framed - framed.mean(axis=1, keepdims=True)
        spectra = power_spectra(framed)
        power = np.log(spectra @ bank + np.float32(_SILENCE)).astype(np.float16)
        chunks.append((power, np.abs(framed[:, :HOP]).max(axis=1), spectra @ bins))
    power, level, content = (np.concatenate(part) for part in zip(*chunks, strict=True))
    return power, level, content, samples


def _salience(power: np.ndarray) -> np.ndarray:
    reach = 2 * _CONTEXT + 1
    steady = uniform_filter1d(power, _STEADY, axis=0)
    before, after = (
        minimum_filter1d(steady, _CONTEXT + 1, axis=0, origin=side * _CONTEXT // 2, mode="nearest")
        for side in (1, -1)
    )
    # The louder side counts, or a fade-in would make all that follows stand out.
    # Near an end of the recording, that side has heard too little to count.
    quietest = np.minimum(before, after)
    before[:_EDGE], after[-_EDGE:] = 0, 0
    background = 1.3 * np.maximum(quietest, np.maximum(before, after))
    # In digital silence every reverberant tail would otherwise stand out for ever.
    loudest = maximum_filter1d(power.mean(axis=1), reach)[:, None]
    background = np.maximum(background, loudest * _DEEPEST_BACKGROUND) + 100 * _SILENCE
    ratio = uniform_filter1d((power / background).mean(axis=1), 3)
    return 10 * np.log10(np.maximum(ratio, 0.1))
