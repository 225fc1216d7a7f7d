"""Cross-validate on a dataset, or repeat the paper's experiments on it."""

import json
import pkgutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from classifier.cli.options import add_training, chosen_copies, chosen_features, count
from classifier.plotting import new_figure
from classifier.training.dataset import read_dataset

_EXPERIMENTS = {
    "classification": "classification:classification",
    "descriptors": "descriptors:summaries",
    "hierarchy": "hierarchy:hierarchy",
    "selection": "descriptors:selection",
    "similarity": "retrieval:retrieval",
    "segmentation": "segmentation:segmentation",
}


def configure(parser: ArgumentParser) -> None:
    add_training(parser)
    parser.add_argument(
        "--experiment",
        action="append",
        choices=_EXPERIMENTS,
        help="may be repeated (default: classification)",
    )
    parser.add_argument(
        "--random-folds",
        type=count,
        default=0,
        metavar="REPEATS",
        help="the paper's repeated random ten-fold, which splits groups and so flatters the model",
    )
    parser.add_argument(
        "--balance", action="store_true", help="resample each training fold to equal classes"
    )
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="also draw the tables here")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep features between runs")


def run(options: Namespace) -> int:
    # scikit-learn takes a second to import, which `classify` should not pay.
    from classifier.evaluation.crossvalidation import Folding
    from classifier.evaluation.study import Study

    if options.plots:
        new_figure(1, 1)  # Fail now if Matplotlib is missing, not after the work.
    folding = Folding(options.random_folds, options.balance)
    clips = read_dataset(options.dataset)
    features, encoder = chosen_features(options)
    copies = chosen_copies(options, features)
    study = Study(clips, features, options.learner, copies, folding, options.cache, encoder)
    for name in options.experiment or ["classification"]:
        experiment = pkgutil.resolve_name(f"classifier.evaluation.{_EXPERIMENTS[name]}")
        for finding in experiment(study):
            print(json.dumps(finding.json()) if options.json else finding.text(), flush=True)
            if options.plots:
                finding.draw(options.plots)
    return 0
