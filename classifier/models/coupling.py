"""Read the pairwise output of a support vector machine as class probabilities."""

import numpy as np


def couple(pair_logits: np.ndarray, classes: int) -> np.ndarray:
    """Class probabilities from those of each pair: Wu, Lin and Weng's (2004) second method."""
    first, second = np.triu_indices(classes, 1)
    wins = np.zeros((len(pair_logits), classes, classes))
    wins[:, first, second] = 1 / (1 + np.exp(-np.clip(pair_logits, -16, 16), dtype=np.float64))
    wins[:, second, first] = 1 - wins[:, first, second]
    system = np.ones((len(pair_logits), classes + 1, classes + 1))
    system[:, :-1, :-1] = -wins * wins.transpose(0, 2, 1)
    system[:, range(classes), range(classes)] = (wins**2).sum(axis=1)
    system[:, -1, -1] = 0
    return np.asarray(np.clip(np.linalg.inv(system)[:, :-1, -1], 0, 1))
