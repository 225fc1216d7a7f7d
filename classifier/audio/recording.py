"""Read a file once, in bounded memory, into all that the analysis needs of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from classifier.audio.decoding import AudioFile, open_audio
from classifier.audio.fingerprint import Fingerprint, average_spectrum
from classifier.audio.mixing import mono_blocks
from classifier.audio.waveform import Waveform
from classifier.errors import SilentAudio
from classifier.limits import MAX_SECONDS

Progress = Callable[[float], object]

_PIECE_SECONDS = 5
_MAX_PIECES = 12
_MAX_PIECE_SAMPLES = 2**21
_BELOW_3_KHZ = np.hanning(32) / np.hanning(32).sum()


@dataclass(frozen=True)
class Recording:
    excerpt: np.ndarray
    """Mono samples: all of a sound up to a minute, else the loudest piece of each part."""
    rate: int
    duration: float
    peaks: bytes

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.duration, self.peaks, average_spectrum(self.excerpt, self.rate))


def read_recording(
    file: AudioFile, *, max_seconds: float = MAX_SECONDS, progress: Progress | None = None
) -> Recording:
    """Decode a file. `progress` hears the seconds decoded after each block, and may raise."""
    waveform = Waveform()
    with open_audio(file, max_seconds=max_seconds) as stream:

        def watched() -> Iterator[np.ndarray]:
            for block in mono_blocks(stream):
                waveform.add(block)
                if progress:
                    progress(stream.seconds)
                yield block

        size = min(_PIECE_SECONDS * stream.rate, _MAX_PIECE_SAMPLES)
        pieces = _spread(p for p in _pieces(watched(), size) if not _is_silent(p, stream.step))
    if not pieces:
        raise SilentAudio("The file holds only silence.", stream.seconds)
    return Recording(np.concatenate(pieces), stream.rate, stream.seconds, waveform.peaks())


def _is_silent(piece: np.ndarray, step: float) -> bool:
    """Dither is still silence. It swings one step either way, or more if it is noise-shaped."""
    swing = np.ptp(piece)
    if swing <= 2.5 * step:
        return True
    if step != 2.0**-15 or swing > 200 * step or swing > 12 * piece.std() or len(piece) < 4096:
        return False
    return bool(np.convolve(piece, _BELOW_3_KHZ, "valid").std() < 0.25 * step)


def _spread(pieces: Iterable[np.ndarray]) -> list[np.ndarray]:
    """At most `_MAX_PIECES`: the loudest of each equal run, so that a lone event is not missed."""
    kept: list[tuple[float, np.ndarray]] = []
    loudness, run = itemgetter(0), 1
    for index, piece in enumerate(pieces):
        if index % run == 0 and len(kept) == _MAX_PIECES:
            kept, run = (
                [max(kept[n : n + 2], key=loudness) for n in range(0, len(kept), 2)],
                run * 2,
            )
        rivals = [kept.pop()] if index % run else []
        kept.append(max([*rivals, (float(piece.var()), piece.copy())], key=loudness))
    return [piece for _, piece in kept]


def _pieces(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    rest = np.zeros(0, dtype=np.float32)
    for block in blocks:
        rest = np.concatenate([rest, block])
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if len(rest):
        yield rest
