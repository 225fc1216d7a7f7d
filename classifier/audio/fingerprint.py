"""Tell whether two files hold the same sound, whatever their tags, container or bit depth."""

import struct
from dataclasses import dataclass

import numpy as np

_BANDS, _BAND_HERTZ = 128, 31.25
_MAX_FRAMES, _MAX_FRAME_SAMPLES = 24, 2**15
_HEADER = struct.Struct("<dH")
# Encoders pad the end of a file by up to two of their frames.
_SECONDS_APART = 0.06
# A good lossy copy is within these, and other takes of one sound are at least twice as far.
_PEAKS_APART, _SPECTRA_APART = 0.07, 0.035


@dataclass(frozen=True)
class Fingerprint:
    duration: float
    peaks: bytes = b""
    """The waveform's outline. Silence has none."""
    spectrum: bytes = b""
    """From `average_spectrum`. Sounds that were stored in format 1 have none."""

    def matches(self, other: "Fingerprint") -> bool:
        has_spectra = bool(self.spectrum and other.spectrum)
        return (
            abs(self.duration - other.duration) <= _SECONDS_APART
            and _difference(self.peaks, other.peaks) <= _PEAKS_APART
            and (not has_spectra or _difference(self.spectrum, other.spectrum) <= _SPECTRA_APART)
        )

    def to_bytes(self) -> bytes:
        return _HEADER.pack(self.duration, len(self.peaks)) + self.peaks + self.spectrum

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fingerprint":
        (duration, peaks), rest = _HEADER.unpack_from(data), data[_HEADER.size :]
        return cls(duration, rest[:peaks], rest[peaks:])


def average_spectrum(samples: np.ndarray, rate: int) -> bytes:
    """The magnitude up to 4 kHz, a byte a band. It tells apart notes that have one outline."""
    size = min(round(rate / _BAND_HERTZ), _MAX_FRAME_SAMPLES)
    frames = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)
    # A sample of the frames, drawn by energy, keeps this quick and never misses a lone event.
    energy = np.cumsum(frames.var(axis=1), dtype=np.float64)
    chosen = frames[np.searchsorted(energy, np.linspace(0.01, 0.99, _MAX_FRAMES) * energy[-1])]
    bands = np.abs(np.fft.rfft(chosen)[:, 1 : _BANDS + 1]).mean(axis=0)
    bands = np.pad(bands, (0, _BANDS - len(bands)))
    return np.round(255 * bands / max(bands.max(), 1e-30)).astype(np.uint8).tobytes()


def _difference(first: bytes, second: bytes) -> float:
    """From 0 for equal curves to about 1 for unrelated ones, whatever their scale."""
    if len(first) != len(second):
        return 1.0
    a, b = (np.frombuffer(curve, np.uint8) + 1.0 for curve in (first, second))
    return float(np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b))) if len(a) else 0.0
