"""Write each moment as a WAV file, at its source's rate and channels."""

from collections.abc import Sequence
from pathlib import Path

from classifier.audio.decoding import open_audio
from classifier.audio.excerpts import Cutter
from classifier.segmentation.moments import Moment


def cut(file: Path, moments: Sequence[Moment], folder: Path, max_seconds: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with open_audio(file, max_seconds=max_seconds) as stream:
        cutter = Cutter(stream)
        for moment in moments:
            path = folder / f"{file.stem[:60]}_{moment.start:09.3f}_{moment.event}.wav"
            with path.open("wb") as target:
                cutter.write(moment.start, moment.end, target)
