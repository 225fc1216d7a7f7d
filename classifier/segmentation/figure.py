"""Figure 8 of Roma et al.: a waveform under its labelled regions."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifier.audio.recording import read_recording
from classifier.errors import ClassifierError, SilentAudio
from classifier.plotting import new_figure
from classifier.segmentation.moments import Moment
from classifier.taxonomy import GAVER_EVENTS

_MAX_NAMED = 60


def draw(file: Path, moments: Sequence[Moment], path: Path) -> None:
    try:
        recording = read_recording(file, max_seconds=math.inf)
        heights, duration = recording.peaks, recording.duration
    except SilentAudio as silence:
        heights, duration = bytes(1), silence.duration or 1
    figure = new_figure(13, 3.6)
    axes = figure.subplots()
    peaks = np.frombuffer(heights, np.uint8) / 255
    time = (np.arange(len(peaks)) + 0.5) / len(peaks) * duration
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
    axes.set(xlim=(0, duration), ylim=(-1.05, 1.6), xlabel="seconds", yticks=[])
    axes.set_title(file.name.encode(errors="replace").decode(), parse_math=False)
    try:
        figure.savefig(path)
    except ValueError as error:
        raise ClassifierError(f"Cannot write {path}: {error}") from error
