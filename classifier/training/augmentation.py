"""Make a clean, tightly cut clip sound like an upload: noisier, roomier and loosely cut."""

import numpy as np
import scipy.fft
import soxr
from scipy.signal import oaconvolve

_REPEATABLE_SECONDS = 2.0


def augment(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """One random variant, of the same class, of prepared samples."""
    samples = varied(samples, rate, random)
    if random.random() < 0.65:
        margins = (random.uniform(0, [0.7, 1.5]) * rate).astype(int) * (random.random() < 0.7)
        samples = over_noise(np.pad(samples, margins), rate, random.uniform(15, 45), random)
    return band_limited(samples, rate, random).astype(np.float32)


def augment_gently(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Only another cut, over faint noise. To CLAP, another speed or room is another sound."""
    if len(samples) < _REPEATABLE_SECONDS * rate:
        samples = _repeated(samples, rate, random)
    else:
        samples = _cropped(samples, round(random.uniform(1.5, 5) * rate), random)
    return over_noise(samples, rate, random.uniform(25, 50), random).astype(np.float32)


def varied(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Another take: its speed, its cut, its room and its microphone."""
    samples = _at_speed(samples, rate, 2 ** random.uniform(-1 / 3, 1 / 3))
    if len(samples) < _REPEATABLE_SECONDS * rate and random.random() < 0.35:
        samples = _repeated(samples, rate, random)
    elif random.random() < 0.7:
        samples = _cropped(samples, round(random.uniform(1.5, 5) * rate), random)
    if random.random() < 0.5:
        samples = in_room(samples, rate, random)
    return equalised(samples, rate, random)


def band_limited(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """One time in four, as if recorded at a low sample rate."""
    if random.random() >= 0.25:
        return samples
    low_rate = random.choice([8000, 11_025, 16_000, 22_050])
    return soxr.resample(soxr.resample(np.pad(samples, 32), rate, low_rate), low_rate, rate)


def coloured_noise(length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    """Noise of unit power, somewhere between white and brown."""
    size = scipy.fft.next_fast_len(length, real=True)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / rate), 40).astype(np.float32)
    white = scipy.fft.rfft(random.standard_normal(size, dtype=np.float32))
    noise = scipy.fft.irfft(white * hertz ** np.float32(-random.uniform(0, 1)), size)[:length]
    return np.asarray(noise / np.sqrt(np.mean(noise**2)))


def active_rms(samples: np.ndarray, rate: int) -> float:
    """The level of a sound while it sounds: over its 50 ms frames within 20 dB of the loudest."""
    size = rate // 20
    power = np.mean(np.pad(samples, (0, -len(samples) % size)).reshape(-1, size) ** 2, axis=1)
    return float(np.sqrt(power[power >= power.max() / 100].mean()))


def over_noise(
    samples: np.ndarray, rate: int, decibels_down: float, random: np.random.Generator
) -> np.ndarray:
    gain = active_rms(samples, rate) * 10 ** (-decibels_down / 20)
    return samples + gain * coloured_noise(len(samples), rate, random)


def in_room(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Add a reverberant tail whose treble dies first."""
    length = round(random.uniform(0.15, 0.9) * rate)
    decay = np.exp(-6.9 * np.arange(length, dtype=np.float32) / length)
    white = random.standard_normal(length, dtype=np.float32)
    dull = np.convolve(white, np.ones(6, dtype=np.float32) / 6, "same")
    response = dull * decay + (white - dull) * decay**2
    response[: round(random.uniform(0.002, 0.015) * rate)] = 0
    response *= 10 ** (random.uniform(-18, 0) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(oaconvolve(samples, response))


def _at_speed(samples: np.ndarray, rate: int, speed: float) -> np.ndarray:
    return np.asarray(soxr.resample(np.pad(samples, (0, 16)), rate * speed, rate, "MQ"))


def _cropped(samples: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """A stretch around a point drawn by energy, so that it holds the event and not a pause."""
    if len(samples) <= length:
        return samples
    energy = np.cumsum(samples**2, dtype=np.float64)
    point = np.searchsorted(energy, random.random() * energy[-1])
    start = int(np.clip(point - random.uniform(0.1, 0.7) * length, 0, len(samples) - length))
    return samples[start : start + length]


def _repeated(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    takes = []
    for _ in range(random.integers(2, 6)):
        take = _at_speed(samples, rate, 2 ** random.uniform(-0.08, 0.08)) * random.uniform(0.4, 1)
        takes.append(np.pad(take, (0, round(random.uniform(0.03, 0.9) * rate))))
    return np.concatenate(takes)


def equalised(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Another microphone: a tilt, a few broad bumps, and sometimes no bass."""
    size = scipy.fft.next_fast_len(len(samples) + 512, real=True)
    octaves = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / rate), 30) / 1000)
    knots = np.arange(-5, 5)
    decibels = knots * random.uniform(-2, 2) + random.normal(0, 2.5, len(knots))
    decibels[:3] -= np.array([24, 14, 5]) * (random.random() < 0.25)
    gain = np.interp(octaves, knots, 10 ** (decibels / 20)).astype(np.float32)
    return np.asarray(scipy.fft.irfft(scipy.fft.rfft(np.pad(samples, (256, 0)), size) * gain, size))
