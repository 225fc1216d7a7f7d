"""The paper's learner: one-versus-one RBF support vector machines, with probabilities.

`SVC(probability=True)` is deprecated and shuffles clips of one recording across its folds, so
each pair gets its own sigmoid here, fitted on scores of held-out groups.
"""

from itertools import combinations, product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.svm import SVC

from classifier.models.kernel import Kernel, KernelClassifier, Scaling
from classifier.training.folds import balanced_weights, grouped_folds
from classifier.training.training_set import TrainingSet

COSTS = (1.0, 10.0, 100.0)
GAMMAS = (0.125, 0.5, 2.0)
_INNER_FOLDS = 3


class HeldOutAccuracy:
    """Balanced accuracy of the machines' vote on held-out groups: what tuning maximises."""

    def __init__(self, examples: TrainingSet) -> None:
        self.folds = grouped_folds(examples, _INNER_FOLDS)

    def __call__(self, examples: TrainingSet, cost: float = 10, gamma: float = 0.5) -> float:
        votes = np.empty_like(examples.labels)
        for fold in np.unique(self.folds):
            train, test = examples[self.folds != fold], examples[self.folds == fold]
            if len(np.unique(train.labels)) < 2:
                votes[self.folds == fold] = train.labels[0]
                continue
            scaling, kernel = _space(train, gamma)
            machine = SVC(C=cost, kernel="precomputed")
            machine.fit(kernel(kernel.centres), train.labels, balanced_weights(train))
            votes[self.folds == fold] = machine.predict(kernel(scaling(test.features)))
        return float(recall_score(examples.labels, votes, average="macro"))


def grid_search(examples: TrainingSet) -> tuple[float, float]:
    """The best C and gamma."""
    clips = examples[examples.original]
    accuracy = HeldOutAccuracy(clips)
    return max(product(COSTS, GAMMAS), key=lambda setting: accuracy(clips, *setting))


def fit_svm(examples: TrainingSet, setting: tuple[float, float] | None = None) -> KernelClassifier:
    cost, gamma = setting or grid_search(examples)
    classes = np.unique(examples.labels)
    pairs = list(combinations(classes, 2))
    folds = grouped_folds(examples, _INNER_FOLDS)
    held_out = np.zeros((len(examples), len(pairs)))
    for fold in np.unique(folds):
        scaling, kernel, weights, bias = _machines(examples[folds != fold], pairs, cost, gamma)
        held_out[folds == fold] = kernel(scaling(examples.features[folds == fold])) @ weights + bias
    slope, offset = np.transpose(
        [_sigmoid(scores, examples, pair) for scores, pair in zip(held_out.T, pairs, strict=True)]
    )
    scaling, kernel, weights, bias = _machines(examples, pairs, cost, gamma)
    support = weights.any(axis=1)
    return KernelClassifier(
        tuple(classes.tolist()),
        scaling,
        Kernel(kernel.centres[support], gamma),
        (weights[support] * slope).astype(np.float32),
        bias * slope + offset,
        pairwise=True,
    )


def _space(examples: TrainingSet, gamma: float) -> tuple[Scaling, Kernel]:
    scaling = Scaling.fit(examples.features, examples.families)
    return scaling, Kernel(scaling(examples.features), gamma)


def _machines(
    examples: TrainingSet, pairs: list[tuple[str, str]], cost: float, gamma: float
) -> tuple[Scaling, Kernel, np.ndarray, np.ndarray]:
    """One machine for each pair, scoring above zero for the pair's first class."""
    scaling, kernel = _space(examples, gamma)
    gram, balance = kernel(kernel.centres), balanced_weights(examples)
    weights, bias = np.zeros((len(examples), len(pairs))), np.zeros(len(pairs))
    for column, pair in enumerate(pairs):
        rows = np.flatnonzero(np.isin(examples.labels, pair))
        is_first = examples.labels[rows] == pair[0]
        if is_first.any() and not is_first.all():
            machine = SVC(C=cost, kernel="precomputed")
            machine.fit(gram[np.ix_(rows, rows)], is_first, balance[rows])
            weights[rows[machine.support_], column] = machine.dual_coef_[0]
            bias[column] = machine.intercept_[0]
    return scaling, kernel, weights, bias


def _sigmoid(
    scores: np.ndarray, examples: TrainingSet, pair: tuple[str, str]
) -> tuple[float, float]:
    rows = np.isin(examples.labels, pair)
    fitted = LogisticRegression(class_weight="balanced")
    fitted.fit(scores[rows, None], examples.labels[rows] == pair[0])
    # With little to go on the slope can come out negative, which would overrule the machine.
    return (fitted.coef_[0, 0], fitted.intercept_[0]) if fitted.coef_[0, 0] > 0 else (0.01, 0.0)
