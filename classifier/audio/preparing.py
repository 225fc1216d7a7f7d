"""Remove what says nothing about a sound: its level, its DC offset and the silence around it."""

import numpy as np
import soxr

# The paper trims below -60 dB of full scale. Measuring from the peak keeps quiet recordings.
_TRIM_RATIO = 10 ** (-60 / 20)


def prepare(samples: np.ndarray, rate: float, target_rate: int) -> np.ndarray:
    """Trimmed float32 mono samples at `target_rate`, with a peak near 1."""
    # Digital silence goes first: it may sit at another level than the sound's own offset.
    samples = _between(samples, samples != 0)
    samples = samples - _resting_level(samples)
    magnitude = np.abs(samples)
    peak = magnitude.max()
    if peak == 0:
        return np.zeros(1, dtype=np.float32)
    samples = (_between(samples, magnitude > peak * _TRIM_RATIO) / peak).astype(np.float32)
    if rate == target_rate:
        return samples
    # The margin lets a click of a few samples survive resampling.
    return np.asarray(soxr.resample(np.pad(samples, (0, 16)), rate, target_rate))


def _resting_level(samples: np.ndarray) -> float:
    # This is the median, because a loud, lopsided event would pull the mean off the silence.
    spaced = samples[:: max(1, len(samples) // 8192) | 1]
    return float(np.median(spaced)) if np.ptp(spaced) else 0.0


def _between(samples: np.ndarray, keep: np.ndarray) -> np.ndarray:
    return samples[keep.argmax() : len(keep) - keep[::-1].argmax()]
