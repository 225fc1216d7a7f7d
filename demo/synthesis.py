"""Everyday sounds from simple physical models, for the demo and the tests."""

import io
import wave
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, fftconvolve, istft, sosfilt, stft

RATE = 44_100
# The modes of a free bar, and of a plate, as multiples of the lowest.
_BAR = (1, 2.756, 5.404, 8.933, 13.34)
_PLATE = (1, 1.59, 2.14, 2.3, 2.65, 3.16, 3.6, 4.15, 5.4, 6.8, 8.9, 11.3, 14.2, 19.1)


@dataclass(frozen=True)
class PhysicalModel:
    title: str
    tags: str
    render: Callable[[Generator], np.ndarray]


def render(name: str, seed: int = 1) -> np.ndarray:
    samples = MODELS[name].render(np.random.default_rng([seed, *name.encode()]))
    return np.asarray(0.8 * samples / np.abs(samples).max(), dtype=np.float32)


def wav(samples: np.ndarray, rate: int = RATE) -> bytes:
    """16-bit WAV from an array of (samples,) or (samples, channels)."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def _time(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def _noise(seconds: float, low: float, high: float, random: Generator) -> np.ndarray:
    band = butter(2, [low, high], "bandpass", fs=RATE, output="sos")
    noise = sosfilt(band, random.standard_normal(len(_time(seconds))))
    return np.asarray(noise / noise.std())


def _wander(seconds: float, changes_a_second: float, random: Generator) -> np.ndarray:
    """A slow random curve between 0 and 1."""
    knots = random.random(round(seconds * changes_a_second) + 2)
    return np.asarray(np.interp(_time(seconds) * changes_a_second, range(len(knots)), knots))


def _scatter(seconds: float, events: list[tuple[float, np.ndarray]]) -> np.ndarray:
    mix = np.zeros(len(_time(seconds)))
    for start, event in events:
        place = mix[round(start * RATE) :][: len(event)]
        place += event[: len(place)]
    return mix


def _modes(hertz: float, ratios: tuple[float, ...], ring: float, random: Generator) -> np.ndarray:
    """An object's impulse response: damped modes, of which the higher die sooner."""
    time = _time(7 * ring)
    modes = [
        random.uniform(0.3, 1)
        * np.sin(2 * np.pi * hertz * n * time)
        * np.exp(-time * n**0.6 / ring)
        for n in ratios
        if hertz * n < 16_000
    ]
    return np.asarray(np.sum(modes, axis=0))


def _struck(hertz: float, ratios: tuple[float, ...], ring: float, random: Generator) -> np.ndarray:
    body = _modes(hertz * random.uniform(0.8, 1.25), ratios, ring, random)
    contact = _noise(7 * ring, hertz, min(30 * hertz, 15_000), random)
    return np.asarray(body + contact * np.exp(-_time(7 * ring) / min(ring / 3, 0.015)))


def _bubble(hertz: float, random: Generator) -> np.ndarray:
    """Minnaert resonance: small bubbles ring higher and shorter, and rise as they surface."""
    damping = 0.043 * hertz + 0.0014 * hertz**1.5
    time = _time(6 / damping)
    phase = 2 * np.pi * hertz * time * (1 + random.uniform(0.03, 0.1) * damping * time)
    return np.asarray(np.sin(phase) * np.exp(-damping * time))


def _bubbles(starts: np.ndarray, low: float, high: float, random: Generator) -> np.ndarray:
    pitches = low * (high / low) ** random.random(len(starts))
    sounds = [random.random() ** 3 * (low / f) ** 0.4 * _bubble(f, random) for f in pitches]
    return _scatter(starts.max() + 0.2, list(zip(starts, sounds, strict=True)))


def _air(speed: np.ndarray, top: float, random: Generator) -> np.ndarray:
    """Turbulence, which gets louder and higher as the air moves faster."""
    hertz, times, cells = stft(random.standard_normal(len(speed)), RATE, nperseg=1024)
    now = np.interp(times * RATE, range(len(speed)), speed)
    octaves = np.log2((hertz[:, None] + 20) / (top * (0.25 + 0.75 * now)))
    return np.asarray(istft(cells * now**2 / (1 + (octaves / 0.7) ** 2) ** 1.5, RATE)[1])


def _drips(random: Generator) -> np.ndarray:
    starts = np.cumsum(random.uniform(0.35, 0.8, 6)) - 0.3
    drops = [(start, _bubble(random.uniform(700, 1500), random)) for start in starts]
    return _scatter(starts[-1] + 0.3, drops)


def _splash(random: Generator) -> np.ndarray:
    drops = _bubbles(random.gamma(2, 0.13, 500), 400, 9000, random)
    time = np.arange(len(drops)) / RATE
    spray = _noise(len(drops) / RATE, 600, 9000, random) * (time / 0.05) * np.exp(-time / 0.07)
    return np.asarray(drops + 0.25 * spray)


def _pour(random: Generator) -> np.ndarray:
    flow = _bubbles(random.uniform(0, 4, 4000), 500, 9000, random)
    # The column of air above the water shortens, so its resonance rises.
    hertz, times, cells = stft(flow, RATE, nperseg=1024)
    column = random.uniform(500, 700) / (1 - 0.15 * times)
    resonance = 1 + 5 / (1 + ((hertz[:, None] / column - 1) / 0.06) ** 2)
    return np.asarray(istft(cells * resonance, RATE)[1])


def _stream(random: Generator) -> np.ndarray:
    water = _bubbles(random.uniform(0, 6, 9000), 350, 7000, random)[: 6 * RATE]
    return np.asarray(water + 0.06 * _noise(6, 200, 5000, random)[: len(water)])


def _scrape(random: Generator) -> np.ndarray:
    """Strokes back and forth: friction noise that swells with the speed, and excites the sheet."""
    strokes = []
    for seconds in random.uniform(0.35, 0.6, 4):
        speed = np.sin(np.pi * _time(seconds) / seconds)
        grain = 0.6 + _wander(seconds, 150, random)
        strokes.append(_noise(seconds, 1500, 10_000, random) * grain * speed**1.5)
    friction = np.concatenate(strokes)
    ringing = fftconvolve(friction, _modes(random.uniform(900, 1300), _PLATE, 0.02, random))
    return np.asarray(friction + 0.4 * ringing[: len(friction)] / ringing.std() * friction.std())


def _roll(random: Generator) -> np.ndarray:
    time = _time(4)
    bumps = random.standard_normal(len(time)) * (random.random(len(time)) < 0.004)
    turning = 1 + 0.7 * np.sin(2 * np.pi * random.uniform(6, 9) * time * (1 - time / 12))
    floor = _modes(random.uniform(140, 220), _PLATE, 0.03, random)
    return np.asarray(fftconvolve(bumps * turning * (1 - time / 4.2), floor))


def _crumple(random: Generator) -> np.ndarray:
    """Creases snap in bursts, with a few large among many small."""
    starts = random.choice(random.uniform(0, 1.6, 12), 350) + random.exponential(0.06, 350)
    decay = np.exp(-_time(0.012) / 0.0015)
    snaps = [
        _noise(0.012, random.uniform(400, 3000), 13_000, random) * decay * random.random() ** 5
        for _ in starts
    ]
    return _scatter(2, list(zip(starts, snaps, strict=True)))


def _blast(random: Generator) -> np.ndarray:
    time, length = _time(2.5), random.uniform(0.3, 0.55)
    layers = ((30, 160, 1, 1), (100, 900, 0.6, 0.6), (600, 6000, 0.3, 0.35))
    roar = sum(
        gain * _noise(2.5, low, high, random) * np.exp(-time / (length * lasting))
        for low, high, gain, lasting in layers
    )
    return np.asarray(np.tanh(0.7 * roar))


def _swing(random: Generator) -> np.ndarray:
    speed = np.hanning(len(_time(random.uniform(0.3, 0.5)))) ** 1.5
    return _air(speed, random.uniform(600, 1100), random)


def _gusts(random: Generator) -> np.ndarray:
    return _air(0.45 + 0.55 * _wander(7, 0.7, random), random.uniform(500, 800), random)


def _tune(random: Generator) -> np.ndarray:
    """Plucked strings on a pentatonic scale."""
    time, notes = _time(1.5), []
    for beat, step in enumerate(random.choice([0, 3, 5, 7, 10, 12, 15], 16)):
        hertz = 220 * 2 ** (step / 12)
        partials = [
            np.sin(2 * np.pi * hertz * n * time) * np.exp(-time * (2 + n)) / n for n in range(1, 12)
        ]
        notes.append((beat / 4, np.sum(partials, axis=0)))
    return _scatter(5, notes)


MODELS = {
    "door": PhysicalModel("Heavy door", "door wood", lambda r: _struck(85, _PLATE, 0.07, r)),
    "block": PhysicalModel("Wooden block", "wood", lambda r: _struck(480, _BAR, 0.025, r)),
    "bar": PhysicalModel("Steel bar", "metal", lambda r: _struck(700, _BAR, 0.12, r)),
    "scrape": PhysicalModel("Blade on a metal sheet", "metal", _scrape),
    "roll": PhysicalModel("Marble on a floor", "wood ball", _roll),
    "crumple": PhysicalModel("Sheet of paper", "paper", _crumple),
    "drips": PhysicalModel("Leaking tap", "water", _drips),
    "pour": PhysicalModel("Filling a glass", "water glass", _pour),
    "splash": PhysicalModel("Stone into a pond", "water", _splash),
    "stream": PhysicalModel("Small brook", "water", _stream),
    "blast": PhysicalModel("Quarry charge", "quarry", _blast),
    "swing": PhysicalModel("Swung stick", "air stick", _swing),
    "gusts": PhysicalModel("Open moor", "air weather", _gusts),
    "tune": PhysicalModel("Plucked strings", "strings", _tune),
}
