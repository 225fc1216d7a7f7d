"""Write each moment as a WAV file, at its source's rate and channels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from classifier.audio.decoding import open_audio
from classifier.segmentation.moments import Moment


def cut(file: Path, moments: Sequence[Moment], folder: Path, max_seconds: float) -> None:
    """Sources of up to 16 bits give 16-bit files and all others float, so no sample changes."""
    folder.mkdir(parents=True, exist_ok=True)
    with open_audio(file, max_seconds=max_seconds) as stream:
        blocks, block, position = stream.blocks(), np.zeros((0, stream.channels)), 0
        subtype = "PCM_16" if stream.step >= 2.0**-15 else "FLOAT"
        for moment in moments:
            start, end = round(moment.start * stream.rate), round(moment.end * stream.rate)
            path = folder / f"{file.stem[:100]}_{moment.start:09.3f}_{moment.event}.wav"
            with soundfile.SoundFile(path, "w", stream.rate, stream.channels, subtype) as output:
                while True:
                    part = block[max(start - position, 0) : max(end - position, 0)]
                    output.write(part if subtype == "FLOAT" else (part * 2**15).astype(np.int16))
                    if position + len(block) >= end or (following := next(blocks, None)) is None:
                        break
                    block, position = following, position + len(block)
