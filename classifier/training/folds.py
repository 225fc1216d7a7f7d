"""Split and weight examples without letting one recording stand on both sides."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from classifier.errors import DatasetError
from classifier.training.training_set import TrainingSet


def grouped_folds(examples: TrainingSet, count: int) -> np.ndarray:
    """Each example's fold. Groups stay whole, and labels are spread as evenly as they allow."""
    labels, groups = examples.labels, examples.groups
    count = min(count, len(np.unique(groups)), np.unique(labels, return_counts=True)[1].max())
    if count < 2:
        raise DatasetError("Too few clips: each label needs at least two, from different groups.")
    folds = np.zeros(len(examples), dtype=int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = StratifiedGroupKFold(count).split(labels, labels, groups)
        for fold, (_, held_out) in enumerate(splits):
            folds[held_out] = fold
    return folds


def balanced_weights(examples: TrainingSet) -> np.ndarray:
    """Weights that give every label the same total, and keep the examples' own total."""
    _, label = np.unique(examples.labels, return_inverse=True)
    totals = np.bincount(label, examples.weights)
    return np.asarray(examples.weights * totals.mean() / totals[label])
