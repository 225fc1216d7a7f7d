"""Read a file once, in bounded memory, into all that the analysis needs of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from classifier.audio.decoding import AudioFile, open_audio
from classifier.audio.mixing import mono_blocks
from classifier.audio.waveform import Waveform
from classifier.errors import SilentAudio
from classifier.limits import MAX_SECONDS

Progress = Callable[[float], object]

_PIECE_SECONDS = 5
_MAX_PIECES = 12
_MAX_PIECE_SAMPLES = 2**20


@dataclass(frozen=True)
class Recording:
    excerpt: np.ndarray
    """Mono samples: all of a sound up to a minute, else pieces spread evenly over it."""
    rate: int
    duration: float
    peaks: bytes


def read_recording(
    file: AudioFile, *, max_seconds: float = MAX_SECONDS, progress: Progress | None = None
) -> Recording:
    """Decode a file. `progress` hears the seconds decoded after each block, and may raise."""
    waveform = Waveform()
    pieces: list[np.ndarray] = []
    with open_audio(file, max_seconds=max_seconds) as stream:

        def watched() -> Iterator[np.ndarray]:
            for block in mono_blocks(stream):
                waveform.add(block)
                if progress:
                    progress(stream.seconds)
                yield block

        size = min(_PIECE_SECONDS * stream.rate, _MAX_PIECE_SAMPLES)
        # Dither swings one step either way, and is still silence.
        audible = (p for p in _pieces(watched(), size) if np.ptp(p) > 2.5 * stream.step)
        stride = 1
        for index, piece in enumerate(audible):
            if index % stride == 0:
                pieces.append(piece.copy())
            if len(pieces) > _MAX_PIECES:
                pieces, stride = pieces[::2], stride * 2
    if not pieces:
        raise SilentAudio("The file holds only silence.", stream.seconds)
    return Recording(np.concatenate(pieces), stream.rate, stream.seconds, waveform.peaks())


def _pieces(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    rest = np.zeros(0, dtype=np.float32)
    for block in blocks:
        rest = np.concatenate([rest, block])
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if len(rest):
        yield rest
