"""Cut stretches out of a file, to the sample, as WAV."""

from collections.abc import Iterator
from typing import IO, Any

import av
import numpy as np

from classifier.audio.decoding import AudioFile, AudioStream, open_audio
from classifier.errors import AudioTooLong

_PLAYABLE_RATES = (8000, 48_000)


class Cutter:
    """Cuts in time order, in one pass over a stream."""

    def __init__(self, stream: AudioStream) -> None:
        self._stream, self._blocks = stream, stream.blocks()
        self._block = np.zeros((0, stream.channels), np.float32)
        self._position = round(stream.skipped * stream.rate)

    def write(
        self,
        start: float,
        end: float,
        target: IO[bytes],
        *,
        playable: bool = False,
        max_bytes: float = np.inf,
    ) -> int:
        """Returns the number of samples.

        A source of up to 16 bits gives 16 bits and any other gives floats, so no sample changes.
        `playable` gives what every browser takes: 16 bits, and at most stereo at 48 kHz.
        """
        stream, samples = self._stream, 0
        codec = "pcm_s16le" if playable or stream.step >= 2.0**-15 else "pcm_f32le"
        rate = int(np.clip(stream.rate, *_PLAYABLE_RATES)) if playable else stream.rate
        is_mixed = playable and stream.channels > 2
        layout = {1: "mono", 2: "stereo"}.get(
            1 if is_mixed else stream.channels, stream.layout.name
        )
        with av.open(target, "w", "wav") as output:
            track: Any = output.add_stream(codec, rate=rate, layout=layout)
            for part in self._parts(round(start * stream.rate), round(end * stream.rate)):
                packed = (part.mean(axis=1) if is_mixed else part).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(packed), "flt", layout)
                frame.sample_rate, samples = stream.rate, samples + len(part)
                output.mux(track.encode(frame))
                # Only the samples tell how long a file is, since headers lie.
                if target.tell() > max_bytes:
                    raise AudioTooLong(f"The excerpt would be larger than {max_bytes / 1e6:g} MB.")
            output.mux(track.encode(None))
        return samples

    def _parts(self, start: int, end: int) -> Iterator[np.ndarray]:
        while True:
            first, last = max(start - self._position, 0), max(end - self._position, 0)
            if len(part := self._block[first:last]):
                yield part
            if last <= len(self._block) or (following := next(self._blocks, None)) is None:
                return
            self._block, self._position = following, self._position + len(self._block)


def write_excerpt(
    file: AudioFile,
    start: float,
    end: float,
    target: IO[bytes],
    *,
    playable: bool,
    max_bytes: float = np.inf,
) -> int:
    """Returns the number of samples, which is 0 if the file ends before `start`.

    Raises `AudioTooLong` if the excerpt would be larger than `max_bytes`.
    """
    with open_audio(file, max_seconds=np.inf, near=start) as stream:
        return Cutter(stream).write(start, end, target, playable=playable, max_bytes=max_bytes)
