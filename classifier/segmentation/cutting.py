"""Write each moment as a WAV file, at its source's rate and channels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from classifier.audio.decoding import open_audio
from classifier.segmentation.moments import Moment


def cut(file: Path, moments: Sequence[Moment], folder: Path, max_seconds: float) -> None:
    """Sources of up to 16 bits give 16-bit files and all others float, so no sample changes."""
    folder.mkdir(parents=True, exist_ok=True)
    with open_audio(file, max_seconds=max_seconds) as stream:
        blocks, block, position = stream.blocks(), np.zeros((0, stream.channels)), 0
        codec = "pcm_s16le" if stream.step >= 2.0**-15 else "pcm_f32le"
        for moment in moments:
            start, end = round(moment.start * stream.rate), round(moment.end * stream.rate)
            path = folder / f"{file.stem[:60]}_{moment.start:09.3f}_{moment.event}.wav"
            with path.open("wb") as target, av.open(target, "w", "wav") as output:
                track: Any = output.add_stream(codec, rate=stream.rate, layout=stream.layout.name)
                while True:
                    if len(part := block[max(start - position, 0) : max(end - position, 0)]):
                        frame = av.AudioFrame.from_ndarray(
                            part.reshape(1, -1), "flt", stream.layout.name
                        )
                        frame.sample_rate = stream.rate
                        output.mux(track.encode(frame))
                    if position + len(block) >= end or (following := next(blocks, None)) is None:
                        break
                    block, position = following, position + len(block)
                output.mux(track.encode(None))
