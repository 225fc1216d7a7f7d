"""Partials and pitch: steady in music and ringing objects, gliding in voices, absent in noise."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from classifier.features.envelopes import RATE
from classifier.features.spectra import TINY, frames, power_spectra, shares, weighted_quantiles

_FRAME, _HOP = 2048, 512
_BINS = 513  # up to 8 kHz
_REGIONS = np.array([3, 26, 64, 128, 256])  # from 47, 400, 1,000, 2,000 and 4,000 Hz
_SHORTEST_LAG, _LONGEST_LAG = 16, 260  # 1,000 to 62 Hz, at the 16 kHz that _BINS spans
_HERTZ = np.maximum(np.arange(_BINS), 1) * RATE / _FRAME


def tonality(samples: np.ndarray) -> dict[str, np.ndarray]:
    power = power_spectra(frames(samples, _FRAME, _HOP), _BINS)
    tilted = power * np.sqrt(_HERTZ, dtype=np.float32)
    tilted /= tilted.max() + np.float32(TINY)
    weights = shares(np.sqrt(tilted.sum(axis=1)))
    level = np.log(tilted + np.float32(1e-7))
    fine = level - uniform_filter1d(level, 15, axis=1)
    return {
        "partials": _partials(fine, tilted, weights),
        "pitch": np.concatenate([_pitch(tilted, weights), _notes(fine, tilted, weights)]),
    }


def _partials(fine: np.ndarray, power: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How sharp the peaks of the spectrum are, and for how long they stay in place."""
    widths = np.diff(_REGIONS, append=_BINS)
    energy = np.add.reduceat(fine * fine, _REGIONS, axis=1)
    lasting = weights @ fine
    prominence = (fine * power).sum(axis=1) / (power.sum(axis=1) + TINY)
    parts = [
        np.log(weights @ energy / widths + 0.1),
        np.log(np.add.reduceat(lasting * lasting, _REGIONS) / widths + 0.01),
        np.log(np.maximum(weighted_quantiles(prominence, weights, [0.2, 0.5, 0.8]), 0) + 0.3),
    ]
    for gap in (1, 2, 4, 8, 20):
        kept = np.add.reduceat(fine[gap:] * fine[:-gap], _REGIONS, axis=1)
        both = np.sqrt(weights[gap:] * weights[:-gap])
        scale = both @ np.sqrt(energy[gap:] * energy[:-gap]) + 0.02 * widths
        parts.append(np.arcsinh(5 * (both @ kept) / scale))
    return np.concatenate(parts)


def _pitch(power: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How clearly pitched the frames are, in what range, and how the pitch moves."""
    root = np.sqrt(power[:, :257])
    root -= uniform_filter1d(root, 31, axis=1)
    echo = scipy.fft.irfft(root, 2 * (_BINS - 1))[:, _SHORTEST_LAG:_LONGEST_LAG]
    echo *= 512 / (np.abs(root).sum(axis=1, keepdims=True) + np.float32(1e-4))
    rows, best = np.arange(len(echo)), echo[:, 1:-1].argmax(axis=1) + 1
    before, clarity, after = echo[rows, best - 1], echo[rows, best], echo[rows, best + 1]
    offset = np.clip((after - before) / (2 * (2 * clarity - before - after) + 1e-6), -0.5, 0.5)
    semitones = 12 * np.log2(_LONGEST_LAG / (_SHORTEST_LAG + best + offset))
    voiced = weights * np.clip((clarity - 0.45) * 4, 0, 1)
    ranges = np.histogram(semitones, [-1, 6, 13, 20, 27, 36, 50], weights=voiced)[0]
    moves = np.histogram(
        np.abs(np.diff(semitones)),
        [0, 0.03, 0.1, 0.3, 1, 3, 60],
        weights=np.minimum(voiced[1:], voiced[:-1]),
    )[0]
    clear = weighted_quantiles(clarity, weights, [0.1, 0.3, 0.5, 0.7, 0.9])
    return np.concatenate([clear, np.sqrt(ranges), np.sqrt(moves), moves / (moves.sum() + 0.05)])


def _notes(fine: np.ndarray, power: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whether the peaks fall on a scale of semitones, and on few notes of it."""
    span = slice(14, 256)
    peaks = weights @ (np.maximum(fine[:, span] - 1, 0) ** 2 * power[:, span] ** np.float32(0.25))
    peaks = peaks / (peaks.sum() + 1e-3)
    semitones = 12 * np.log2(_HERTZ[span] / 440)
    tuning = peaks @ np.exp(2j * np.pi * semitones)
    chroma = np.sort(np.bincount(np.round(semitones).astype(int) % 12, peaks, minlength=12))
    scale = [abs(tuning), tuning.real, chroma[-1], chroma[-4:].sum(), chroma[:5].sum()]
    return np.array([*scale, np.log((peaks * peaks).sum() + 1e-3)])
