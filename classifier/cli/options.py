"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from classifier.features import BUILT_IN
from classifier.models.archive import SHIPPED

DEFAULT_COPIES = 8


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, default=SHIPPED, help="what `train` wrote (default: the shipped one)"
    )


def add_training(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, help="a folder with a manifest.csv, or with one subfolder a label"
    )
    parser.add_argument(
        "--features", default="default", help=f"{', '.join(BUILT_IN)}, or a dotted path"
    )
    parser.add_argument(
        "--learner",
        choices=["ridge", "svm"],
        default="ridge",
        help="kernel ridge regression (default), or the paper's one-versus-one SVM",
    )
    parser.add_argument(
        "--copies",
        type=count,
        default=DEFAULT_COPIES,
        help="augmented copies of each clip to train on (default: %(default)s)",
    )
