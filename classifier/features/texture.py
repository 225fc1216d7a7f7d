"""Texture statistics of band envelopes, after McDermott and Simoncelli (2011)."""

import numpy as np
import scipy.fft

from classifier.features.envelopes import FRAME_RATE, Envelopes
from classifier.features.spectra import TINY, mean_and_spread, moments, pool

_GROUPS = 8
_MODULATION_EDGES = np.array([0, 1, 2, 4, 8, 16, 32, 64, 126])


def spectrum(bands: Envelopes) -> np.ndarray:
    """The average spectral shape, and how much each cepstral coefficient moves."""
    mean = bands.weights @ bands.loudness
    cepstrum = scipy.fft.dct(bands.level, norm="ortho")[:, 1:13]
    centre, spread = mean_and_spread(cepstrum, bands.weights)
    return np.concatenate([pool(mean / mean.mean(), 16), centre, np.log(spread + 0.1)])


def marginals(bands: Envelopes) -> np.ndarray:
    """How sparse each band is: steady wind against separate drops."""
    mean, spread, skew, kurtosis = moments(bands.loudness, bands.weights)
    return pool(np.stack([np.log(spread / mean + 0.02), skew, kurtosis]), _GROUPS).ravel()


def correlations(bands: Envelopes) -> np.ndarray:
    """Whether bands move together (a click) or apart (bubbles), slowly and quickly."""
    parts = []
    for values, weights in (
        (bands.loudness, bands.weights),
        (bands.loudness[2:] - bands.loudness[:-2], bands.weights[1:-1]),
    ):
        mean, spread = mean_and_spread(values, weights)
        standard = (values - mean) / (spread + 1e-3)
        matrix = (standard * weights[:, None]).T @ standard
        parts += [pool(matrix.diagonal(gap), 4) for gap in (1, 2, 4, 8, 16)]
    return np.concatenate(parts)


def modulation(bands: Envelopes) -> np.ndarray:
    """The share of each region's fluctuation at each rate, in octaves up to 125 Hz."""
    size = scipy.fft.next_fast_len(max(len(bands.loudness), 512), real=True)
    swing = bands.loudness - bands.weights @ bands.loudness
    spectra = scipy.fft.rfft(swing * np.sqrt(bands.weights)[:, None], size, axis=0)
    starts = np.searchsorted(np.fft.rfftfreq(size, 1 / FRAME_RATE), _MODULATION_EDGES[:-1])
    power = pool(np.add.reduceat(spectra.real**2 + spectra.imag**2, starts), 6)
    return np.asarray(np.log(power / (power.sum(axis=0) + TINY) + 1e-4).ravel())


def changes(bands: Envelopes) -> np.ndarray:
    """How suddenly bands rise and fall over 4, 16 and 64 ms. Skew tells attack from decay."""
    parts = []
    for gap in (1, 4, 16):
        change = bands.loudness[gap:] - bands.loudness[:-gap]
        weights = (bands.weights[gap:] + bands.weights[:-gap]) / 2
        _, spread, skew, kurtosis = moments(change, weights)
        relative = np.log(spread / (bands.weights @ bands.loudness) + 0.01)
        parts.append(pool(np.stack([relative, skew, kurtosis]), 5).ravel())
    return np.concatenate(parts)


def contrast(bands: Envelopes) -> np.ndarray:
    """How far bands stand out from their neighbours, lastingly or for an instant."""
    ridge = bands.level[:, 1:-1] - (bands.level[:, 2:] + bands.level[:, :-2]) / 2
    mean, spread, skew, kurtosis = moments(ridge, bands.weights)
    values = [np.log(np.abs(mean) + 0.05), np.log(spread + 0.05), skew, kurtosis]
    return pool(np.stack(values), 6).ravel()


def glides(bands: Envelopes) -> np.ndarray:
    """Whether ridges drift up (bubbles, a filling glass) or down, and how long they last."""
    ridge = bands.loudness[:, 1:-1] - (bands.loudness[:, 2:] + bands.loudness[:, :-2]) / 2
    ridge = (ridge - bands.weights @ ridge) * np.sqrt(bands.weights)[:, None]
    energy = pool((ridge * ridge).sum(axis=0), 4) + 1e-7
    parts = []
    for gap in (2, 4, 8, 16):
        later = ridge[:-gap].T @ ridge[gap:]
        drift = later.diagonal(1) - later.diagonal(-1)
        parts += [pool(later.diagonal(), 4) / energy, np.arcsinh(10 * pool(drift, 4) / energy)]
    return np.concatenate(parts)
