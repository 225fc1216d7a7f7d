"""Find the moments of a long recording."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tqdm import tqdm

from classifier.audio.decoding import open_audio
from classifier.cli.options import add_model, chosen_model
from classifier.limits import MAX_SECONDS
from classifier.papers.segmentation import segmenter_for
from classifier.segmentation import export, figure
from classifier.segmentation.cutting import cut
from classifier.segmentation.moments import SCHEMES, THRESHOLDS
from classifier.segmentation.windows import WindowClassifier


def _probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError("give a number from 0 to 1")
    return float(text)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--scheme",
        choices=SCHEMES,
        default="default",
        help="fixed and onset are the paper's",
    )
    parser.add_argument(
        "--threshold", type=_probability, help=f"the lowest probability (default: {THRESHOLDS})"
    )
    parser.add_argument("--format", choices=export.FORMATS, help="print it for another program")
    parser.add_argument("--cut", type=Path, metavar="FOLDER", help="write each moment as a WAV")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the waveform and moments")
    parser.add_argument(
        "--max-seconds", type=float, default=MAX_SECONDS, help="refuse more (default: six hours)"
    )
    add_model(parser)


def run(options: Namespace) -> int:
    file, limit = options.file, options.max_seconds
    model, encoder = chosen_model(options)
    windows = WindowClassifier(encoder, model)
    segmenter = segmenter_for(options.scheme, options.threshold, model, windows)
    layout = "{desc}: {n:.0f} s of audio"
    with tqdm(desc="Analysing", bar_format=layout, disable=None, leave=False) as bar:
        moments = segmenter.file(file, max_seconds=limit, progress=lambda s: bar.update(s - bar.n))
    if options.cut:
        cut(file, moments, options.cut, limit)
    if options.plot:
        figure.draw(file, moments, options.plot)
    if options.format:
        with open_audio(file) as stream:
            print(export.FORMATS[options.format].write(moments, stream.rate), end="")
        return 0
    for moment in moments:
        line = f"{moment.start:9.2f} {moment.end:9.2f}  {moment.event} {moment.probability:.0%}"
        print(json.dumps(export.record(moment)) if options.json else line)
    return 0
