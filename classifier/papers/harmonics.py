"""Pitch, spectral peaks and what follows from them, for all frames at once."""

import librosa
import numpy as np
import scipy.fft

from classifier.features.spectra import TINY

_PEAKS = 100
_HARMONICS = 20
_TOLERANCE = 0.2


def yin_fft(power: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's pitch in Hz and its confidence from 0 to 1 (Brossier, 2006)."""
    hertz = np.linspace(0, rate / 2, power.shape[1])
    ear = 10 ** (librosa.A_weighting(np.maximum(hertz, 1)) / 20)
    echo = scipy.fft.irfft(power * ear)[:, : power.shape[1]]
    difference = echo[:, :1] - echo[:, 1:]
    lags = np.arange(1, power.shape[1])
    floor = TINY**2
    normalised = (difference * lags + floor) / (np.cumsum(difference, axis=1) + floor)
    best = normalised[:, 1:-1].argmin(axis=1)[:, None] + 1
    offset, depth = _vertex(*(np.take_along_axis(-normalised, best + i, 1) for i in (-1, 0, 1)))
    return rate / (best + 1 + offset)[:, 0], np.clip(1 + depth[:, 0], 0, 1)


def spectral_peaks(spectra: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and heights of each frame's tallest peaks. A missing peak has no height."""
    inner = spectra[:, 1:-1]
    heights = np.where((inner > spectra[:, :-2]) & (inner >= spectra[:, 2:]), inner, 0)
    bins = np.argpartition(-heights, _PEAKS, axis=1)[:, :_PEAKS]
    offset, height = _vertex(*(np.take_along_axis(spectra, bins + i, 1) for i in (0, 1, 2)))
    hertz = (bins + 1 + offset) * rate / (2 * (spectra.shape[1] - 1))
    return hertz, np.where(np.take_along_axis(heights, bins, 1) > 0, height, 0)


def harmonic_descriptors(
    hertz: np.ndarray, heights: np.ndarray, pitch: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Inharmonicity and tristimulus, from the peak nearest to each multiple of the pitch."""
    numbers = np.arange(1, _HARMONICS + 1)
    ratios = np.where(heights > 0, hertz / pitch[:, None], np.inf)
    misses = np.abs(ratios[:, :, None] - numbers)
    nearest, found = misses.argmin(axis=1), misses.min(axis=1) <= _TOLERANCE
    amplitude = np.where(found, np.take_along_axis(heights, nearest, 1), 0)
    partial = np.where(found, np.take_along_axis(ratios, nearest, 1), numbers)
    partial = partial / partial[:, :1]
    energy = amplitude**2
    inharmonicity = (np.abs(partial - np.round(partial)) * energy).sum(axis=1)
    tristimulus = np.add.reduceat(amplitude, [0, 1, 4], axis=1)
    return (
        inharmonicity / (energy.sum(axis=1) + TINY**2),
        tristimulus / (amplitude.sum(axis=1, keepdims=True) + TINY),
    )


def _vertex(left: np.ndarray, top: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset and height of the top of a parabola through three neighbours."""
    offset = np.clip((right - left) / (2 * np.maximum(2 * top - left - right, TINY)), -0.5, 0.5)
    return offset, top + (right - left) * offset / 4
