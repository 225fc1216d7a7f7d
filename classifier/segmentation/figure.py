"""Figure 8 of Roma et al.: a waveform under its labelled regions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifier.audio.recording import Recording
from classifier.errors import ClassifierError
from classifier.plotting import new_figure
from classifier.segmentation.moments import Moment
from classifier.taxonomy import GAVER_EVENTS

_MAX_NAMED = 60


def draw(recording: Recording, moments: Sequence[Moment], title: str, path: Path) -> None:
    figure = new_figure(13, 3.6)
    axes = figure.subplots()
    peaks = np.frombuffer(recording.peaks, np.uint8) / 255
    time = (np.arange(len(peaks)) + 0.5) / len(peaks) * recording.duration
    axes.fill_between(time, -peaks, peaks, color="0.25", linewidth=0)
    legend = {}
    for number, moment in enumerate(moments):
        colour = f"C{GAVER_EVENTS.index(moment.event) % 10}"
        legend[moment.event] = axes.axvspan(moment.start, moment.end, color=colour, alpha=0.3)
        if len(moments) <= _MAX_NAMED:
            text = f"{moment.event} {moment.probability:.2f}"
            axes.text(moment.start, 1.45 - 0.14 * (number % 3), text, fontsize=7, clip_on=True)
    if legend:
        figure.legend(legend.values(), legend, loc="outside right upper")
    axes.set(xlim=(0, recording.duration), ylim=(-1.05, 1.6), xlabel="seconds", yticks=[])
    axes.set_title(title, parse_math=False)
    try:
        figure.savefig(path)
    except ValueError as error:
        raise ClassifierError(f"Cannot write {path}: {error}") from error
