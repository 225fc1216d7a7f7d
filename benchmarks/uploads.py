"""The shipped models on real uploads that they never saw: `esc50`, without the tuning fold."""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks import SOUNDS, report, thinned
from classifier.analysis import Analysis, analyse
from classifier.encoder.fetching import fetch
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.models.model import Prediction, load_model
from classifier.training.dataset import Clip, read_dataset
from classifier.training.extraction import in_parallel


def analysed(path: Path) -> Analysis:
    return analyse(path, encoder=fetch(DEFAULT_ENCODER))


def measures(clips: list[Clip], guesses: list[Prediction], vectors: np.ndarray) -> dict[str, float]:
    heard = [set(clip.details["heard"].split(";")) - {""} for clip in clips]
    precisions = [
        average_precision_score(
            [event in each for each in heard], [g.label_probabilities[event] for g in guesses]
        )
        for event in set().union(*heard)
    ]
    labels, groups = np.array([(clip.label, clip.group) for clip in clips]).T
    likeness = np.where(groups[:, None] == groups, -np.inf, vectors @ vectors.T)
    nearest = np.argsort(-likeness)[:, :10]
    return {
        "heard, mean average precision": np.mean(precisions),
        "taken for speech or music": np.mean([g.kind != "environmental" for g in guesses]),
        "similar, precision at 10": np.mean(labels[nearest] == labels[:, None]),
    }


def main(folds: str = "23") -> None:
    clips = thinned([clip for clip in read_dataset(SOUNDS / "esc50") if clip.fold in folds], 20)
    found = list(in_parallel(analysed, [(clip.path,) for clip in clips], "Analysing"))
    light = load_model().predict(np.stack([a.features for a in found]), found[0].feature_key)
    rows = {
        "light": measures(clips, light, np.stack([a.timbre for a in found])),
        "CLAP": measures(clips, [a.prediction for a in found], np.stack([a.vector for a in found])),
    }
    report(f"{len(clips)} clips of folds {', '.join(folds)}", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
