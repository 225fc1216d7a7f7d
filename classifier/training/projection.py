"""Fit the similarity space. It uses no labels, so it cannot collapse onto the classes."""

import numpy as np
import scipy.linalg

from classifier.models.similarity import DIMENSIONS, Space
from classifier.training.training_set import TrainingSet

_SHRINKAGE = 0.3


def fit_space(examples: TrainingSet) -> Space:
    """Keep the directions in which clips differ, and their own augmented copies do not.

    So room, microphone and noise count for little, and the sound itself for much.
    """
    scaling = examples.scaling()
    points = scaling(examples.features).astype(np.float64)
    _, clip, counts = np.unique(examples.clips, return_inverse=True, return_counts=True)
    centres = np.zeros((len(counts), points.shape[1]))
    np.add.at(centres, clip, points / counts[clip, None])
    within = np.cov(points - centres[clip], rowvar=False)
    within = within / max(within.diagonal().mean(), 1e-12) + _SHRINKAGE * np.eye(len(within))
    _, directions = scipy.linalg.eigh(np.cov(points, rowvar=False), within)
    return Space(examples.key, scaling, directions[:, ::-1][:, :DIMENSIONS].astype(np.float32))
