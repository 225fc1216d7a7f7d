"""The frame-level descriptors of Roma et al. (2010): MFCC and Table 1.

The definitions follow Essentia, the authors' library. Each descriptor has a row for each frame.
"""

import librosa
import numpy as np
import scipy.fft

from classifier.features.spectra import TINY, frames
from classifier.papers.harmonics import harmonic_descriptors, spectral_peaks, yin_fft

RATE = 44_100
FRAME, HOP = 1024, 512  # 23 ms and 11.6 ms
HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)
ENERGY_BANDS = ((20, 150), (150, 800), (800, 4000), (4000, 20_000))
SILENCE_DECIBELS = (-20, -30, -60)


def framed(samples: np.ndarray) -> np.ndarray:
    # Second derivatives need three frames.
    return frames(np.pad(samples, (0, max(0, 3 * HOP - len(samples)))), FRAME, HOP)


def magnitudes(signal: np.ndarray) -> np.ndarray:
    """Spectra of (frames, samples), scaled so that a full-scale sine has a peak of 1."""
    window = np.hanning(FRAME)
    return np.asarray(np.abs(scipy.fft.rfft(signal * (2 * window / window.sum()))))


def mfcc(spectra: np.ndarray) -> np.ndarray:
    """13 coefficients of 40 mel bands."""
    bands = librosa.feature.melspectrogram(
        S=spectra.T**2, sr=RATE, n_mels=40, fmax=11_000, htk=True
    )
    return librosa.feature.mfcc(S=librosa.power_to_db(bands, amin=1e-13, top_db=None), n_mfcc=13).T


def table1(signal: np.ndarray, spectra: np.ndarray) -> dict[str, np.ndarray]:
    power = spectra**2
    total = spectra.sum(axis=1) + TINY
    centroid = spectra @ HERTZ / total
    pitch, confidence = yin_fft(power, RATE)
    peak_hertz, peak_heights = spectral_peaks(spectra, RATE)
    inharmonicity, tristimulus = harmonic_descriptors(peak_hertz, peak_heights, pitch)
    peaks, valleys, means = _band_extremes(spectra)
    counted = (peak_heights > 0.005) & (peak_hertz >= 100) & (peak_hertz <= 5000)
    thresholds = 10 ** (np.array(SILENCE_DECIBELS) / 10)
    return {
        "high_frequency_content": power @ HERTZ,
        "pitch_confidence": confidence,
        "spectral_contrast": np.hstack([np.log(peaks / valleys), np.log(valleys)]),
        "silence_rate": np.mean(signal**2, axis=1)[:, None] < thresholds,
        "spectral_centroid": centroid,
        "spectral_complexity": counted.sum(axis=1),
        "spectral_crest": spectra.max(axis=1) * len(HERTZ) / total,
        "spectral_spread": spectra @ HERTZ**2 / total - centroid**2,
        "shape_based_contrast": -((peaks / valleys) ** (1 / np.log(np.minimum(means, 0.5)))),
        "energy_band_ratio": _band_energy(power) / (power.sum(axis=1, keepdims=True) + TINY),
        "zero_crossing_rate": np.diff(signal > 0, axis=1).sum(axis=1) / FRAME,
        "inharmonicity": inharmonicity,
        "tristimulus": tristimulus,
    }


def _band_energy(power: np.ndarray) -> np.ndarray:
    borders = np.round(np.array(ENERGY_BANDS) / HERTZ[1]).astype(int)
    return np.stack([power[:, low : high + 1].sum(axis=1) for low, high in borders], axis=1)


def _band_extremes(spectra: np.ndarray) -> np.ndarray:
    """The mean of the top 40%, the bottom 40% and all bins, in six bands up to 11 kHz."""
    # 15% of the bins are shared out evenly, so that the lowest bands are not empty.
    even = round(0.15 * 11_000 / HERTZ[1] / 6)
    widths = np.round(np.diff(np.geomspace(20, 0.85 * 11_000, 7)) / HERTZ[1] + even).astype(int)
    extremes = []
    for band in np.split(spectra, np.cumsum(widths), axis=1)[:-1]:
        ordered, count = np.sort(band, axis=1), max(1, int(0.4 * band.shape[1]))
        parts = (ordered[:, -count:], ordered[:, :count], ordered)
        extremes.append([part.mean(axis=1) for part in parts])
    return np.asarray(np.transpose(extremes, (1, 2, 0)) + TINY)
