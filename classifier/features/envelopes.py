"""The band envelopes that most of the default features are statistics of."""

from dataclasses import dataclass

import numpy as np

from classifier.features.spectra import TINY, frames, mel_bank, power_spectra, shares

RATE = 32_000
FRAME, HOP = 512, 128
FRAME_RATE = RATE / HOP
BANDS = 32

# Anything this far below the peak counts as one flat floor, so that digital silence,
# dither and a codec's noise all look alike.
_FLOOR = 10 ** (-65 / 10)


@dataclass(frozen=True)
class Envelopes:
    power: np.ndarray
    """(frames, bands), relative to the loudest cell."""
    loudness: np.ndarray
    """Power raised to 0.15, as the ear compresses it."""
    level: np.ndarray
    """The natural logarithm of power."""
    weights: np.ndarray
    """Each frame's share in a statistic: loud frames count most, silence not at all."""

    @classmethod
    def of(cls, samples: np.ndarray) -> "Envelopes":
        return cls.from_power(band_power(frames(samples, FRAME, HOP)))

    @classmethod
    def from_power(cls, power: np.ndarray) -> "Envelopes":
        power = power / (power.max() + np.float32(TINY))
        level = np.log(power + np.float32(_FLOOR))
        weights = shares(np.sqrt(power.sum(axis=1)))
        return cls(power, np.exp(np.float32(0.15) * level), level, weights)


def band_power(framed: np.ndarray) -> np.ndarray:
    # The tilt of 3 dB an octave evens out natural spectra, so that rumble does not set the peak.
    bank = mel_bank(RATE, FRAME, BANDS, 30, 14_000)
    tilt = np.fft.rfftfreq(FRAME, 1 / RATE).astype(np.float32) @ bank
    return np.asarray(power_spectra(framed) @ (bank * tilt))
