"""Framing, filter banks and weighted statistics, in float32.

The default features use these rather than librosa, whose first call compiles for up to 30 s
and whose results differ between the releases that each Python version gets.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

TINY = 1e-12


def frames(samples: np.ndarray, size: int, hop: int) -> np.ndarray:
    """A view of shape (frames, size), with the first frame centred on the first sample."""
    return sliding_window_view(np.pad(samples, size // 2), size)[::hop]


@cache
def hann(size: int) -> np.ndarray:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def power_spectra(framed: np.ndarray, bins: int | None = None) -> np.ndarray:
    """The power in the first `bins` bins of each Hann-windowed frame."""
    spectra = scipy.fft.rfft(framed * hann(framed.shape[1]), overwrite_x=True)[:, :bins]
    return np.asarray(spectra.real**2 + spectra.imag**2)


@cache
def mel_bank(rate: int, size: int, bands: int, low: float, high: float) -> np.ndarray:
    """Triangular filters of shape (bins, bands), evenly spaced in mel, each summing to 1."""
    edges = np.geomspace(700 + low, 700 + high, bands + 2) - 700
    hertz = np.fft.rfftfreq(size, 1 / rate)
    bank = np.stack([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(bands)], axis=1)
    return np.asarray(bank / bank.sum(axis=0), dtype=np.float32)


def pool(values: np.ndarray, groups: int) -> np.ndarray:
    """Average the last axis down to `groups` runs of nearly equal length."""
    return np.asarray(values @ _pooling(values.shape[-1], groups))


@cache
def _pooling(size: int, groups: int) -> np.ndarray:
    members = np.arange(size)[:, None] * groups // size == np.arange(groups)
    return np.asarray(members / members.sum(axis=0), dtype=np.float32)


def shares(values: np.ndarray) -> np.ndarray:
    """Non-negative values, scaled to sum to 1."""
    values = values + np.float32(TINY)
    return np.asarray(values / values.sum())


def mean_and_spread(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean and standard deviation of each column."""
    mean = weights @ values
    return mean, np.sqrt(weights @ (values - mean) ** 2)


def moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each column's weighted mean, standard deviation, compressed skew and log kurtosis."""
    mean, spread = mean_and_spread(values, weights)
    standard = (values - mean) / (spread + 1e-4)
    squared = standard * standard
    skew, kurtosis = weights @ (squared * standard), weights @ (squared * squared)
    return mean, spread, np.arcsinh(skew), np.log1p(kurtosis)


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, at: list[float]) -> np.ndarray:
    order = np.argsort(values)
    return np.asarray(np.interp(at, np.cumsum(weights[order]), values[order]))
