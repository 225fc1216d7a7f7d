"""The log-mel image that CLAP's audio half takes, from samples at any rate from 28 kHz up."""

from functools import cache
from typing import Literal

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

BANDS, STRIP_FRAMES = 64, 256
FRAME_RATE = 100
# The reference's frame is 1,024 samples at 48 kHz, and it stretches 1,001 frames to 1,024.
_REFERENCE_RATE, _REFERENCE_FRAME = 48_000, 1024
_STRETCH = 1000 / 1023
_LOWEST_HERTZ, _HIGHEST_HERTZ = 50, 14_000


def log_mel(samples: np.ndarray, rate: int, edges: Literal["wrap", "reflect"]) -> np.ndarray:
    """Decibels of shape (frames, bands), with a frame centred on every 10 ms."""
    window, bank = _analysis(rate)
    padded = np.pad(samples, len(window) // 2, edges)
    framed = sliding_window_view(padded, len(window))[:: rate // FRAME_RATE]
    spectra = scipy.fft.rfft(framed * window, overwrite_x=True)[:, : len(bank)]
    return 10 * np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ bank, np.float32(1e-10)))


def image(decibels: np.ndarray, strips: int) -> np.ndarray:
    """Repeat frames to fill the strips. The last repeat is cut, so no length is a special case."""
    neighbours, weights = _interpolation(strips)
    return np.einsum("fn,fnb->fb", weights, decibels[neighbours % len(decibels)])


@cache
def _analysis(rate: int) -> tuple[np.ndarray, np.ndarray]:
    """A Hann window as long in time as the reference's, and HTK filters that give its level."""
    length = _REFERENCE_FRAME * rate / _REFERENCE_RATE
    size = 2 * scipy.fft.next_fast_len(int(length) // 2)
    window = np.cos(np.pi * np.clip((np.arange(size) - size // 2) / length, -0.5, 0.5)) ** 2
    corners = np.geomspace(700 + _LOWEST_HERTZ, 700 + _HIGHEST_HERTZ, BANDS + 2) - 700
    hertz = np.arange(0, _HIGHEST_HERTZ, rate / size)
    bank = np.stack([np.interp(hertz, corners[n : n + 3], [0, 1, 0]) for n in range(BANDS)], axis=1)
    return window.astype("f4"), (bank * _REFERENCE_FRAME**2 / (length * size)).astype("f4")


@cache
def _interpolation(strips: int) -> tuple[np.ndarray, np.ndarray]:
    """The four frames that each column is made of, with Keys' cubic weights as PyTorch has them."""
    position = np.arange(strips * STRIP_FRAMES) * _STRETCH
    neighbours = np.floor(position).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(neighbours - position[:, None])
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4)
    return np.clip(neighbours, 0, 1000), np.where(gap <= 1, near, far).astype("f4")
