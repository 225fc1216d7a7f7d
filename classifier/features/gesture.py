"""How a sound unfolds in time: its attack and decay, its onsets and its pulse."""

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from classifier.features.envelopes import FRAME_RATE, Envelopes
from classifier.features.spectra import TINY, pool, shares, weighted_quantiles

# Borders, in 4 ms frames from a peak, of the stretches whose level describes its shape.
_AROUND_PEAK = np.array([-64, -32, -16, -8, -3, 3, 8, 16, 32, 64, 128, 256])
_MAX_PEAKS = 12


def shape(bands: Envelopes) -> np.ndarray:
    """The level in four regions just before and after the strongest peaks, averaged.

    Averaging over peaks makes five knocks look like one.
    """
    regions = pool(bands.power, 4)
    total = uniform_filter1d(regions.sum(axis=1), 3, mode="constant")
    peaks = np.flatnonzero(total == maximum_filter1d(total, 101, mode="constant"))
    peaks = peaks[np.argsort(-total[peaks], kind="stable")[:_MAX_PEAKS]]
    running = np.cumsum(np.pad(regions, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
    borders = np.clip(peaks[:, None] + _AROUND_PEAK, 0, len(regions))
    stretches = np.diff(running[borders], axis=1) / np.diff(_AROUND_PEAK)[:, None]
    relative = np.log(stretches / (total[peaks, None, None] + TINY) + 3e-4)
    average = np.tensordot(shares(total[peaks]), relative, axes=1)
    at_peak = average[_AROUND_PEAK[:-1] < 0][-1]
    return np.asarray((average - at_peak / 2).ravel())


def dynamics(bands: Envelopes) -> np.ndarray:
    """Where the energy lies in time and level. Silence around a sound changes none of it."""
    energy = shares(bands.power.sum(axis=1))
    times = np.interp([0.05, 0.25, 0.5, 0.75, 0.95], np.cumsum(energy), np.arange(len(energy)))
    spans = np.diff(times) + 1
    parts = [np.log(spans / spans.sum()), np.log([min(spans.sum(), 4 * FRAME_RATE)])]
    for width in (1, 8, 64):
        smooth = np.maximum(uniform_filter1d(energy, width, mode="constant"), 0)
        level = np.log(smooth / smooth.max() + 1e-5)
        quantiles = weighted_quantiles(level, bands.weights, [0.1, 0.3, 0.6])
        rising = bands.weights[1:] @ (smooth[1:] > smooth[:-1])
        parts += [np.log(0.1 - quantiles), np.array([rising])]
    # Brightness that rises, falls or follows the level: a whoosh against a ringing decay.
    brightness = (bands.loudness @ np.linspace(-1, 1, bands.loudness.shape[1])) / (
        bands.loudness.sum(axis=1)
    )
    progress = np.cumsum(bands.weights) - 0.5
    tracks = np.stack([brightness, progress, progress**2, np.log(bands.weights)])
    covariance = np.cov(tracks, aweights=bands.weights, ddof=0) + 1e-6 * np.eye(4)
    spread = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(spread, spread)
    return np.concatenate([*parts, correlation[0, 1:], correlation[3, 1:3], np.log(spread[:1])])


def rhythm(bands: Envelopes) -> np.ndarray:
    """How many onsets there are, and how regularly they come."""
    rise = np.maximum(bands.loudness[3:] - bands.loudness[:-3], 0).mean(axis=1)
    weights = bands.weights[3:]
    parts = []
    for width in (7, 31):
        is_peak = rise == maximum_filter1d(rise, width)
        for threshold in (0.15, 0.35, 0.6):
            onsets = is_peak & (rise > threshold * rise.max())
            nearby = uniform_filter1d(onsets.astype(np.float32), 250, mode="constant") * 250
            parts.append(np.log(weights @ np.maximum(nearby, 0) + 0.5))
    pulse = uniform_filter1d(rise, 3) - uniform_filter1d(rise, 125, mode="constant")
    size = scipy.fft.next_fast_len(len(pulse) + 512, real=True)
    echo = scipy.fft.irfft(np.abs(scipy.fft.rfft(pulse, size)) ** 2, size)[:512]
    echo = echo / (echo[0] + TINY)
    lags = [6, 12, 25, 50, 100, 200]
    return np.concatenate(
        [parts, np.maximum.reduceat(echo, lags), np.minimum.reduceat(echo, lags)[2:]]
    )


def grain(samples: np.ndarray) -> np.ndarray:
    """Crackle too fine for the 16 ms frames: how unevenly energy falls within 32 ms."""
    parts = []
    samples = np.pad(samples, (1, 1024))
    for signal in (samples[1:], np.diff(samples)):
        cells = signal[: len(signal) // 1024 * 1024].reshape(-1, 32, 32)
        energy = np.einsum("ijk,ijk->ij", cells, cells)
        total = energy.sum(axis=1) + np.float32(TINY)
        share = energy / total[:, None]
        weights = shares(np.sqrt(total))
        uneven = np.log(32 * (share * share).sum(axis=1) + 1e-3)
        rough = np.abs(np.diff(share, axis=1)).sum(axis=1)
        parts += [
            np.log(np.maximum(weighted_quantiles(uneven, weights, [0.2, 0.5, 0.8]), 0) + 0.05),
            weighted_quantiles(rough, weights, [0.2, 0.8]),
        ]
    return np.concatenate(parts)
