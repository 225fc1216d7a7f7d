"""The default learner: kernel ridge regression on a bounded set of centres, then a softmax."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from scipy.optimize import minimize_scalar

from classifier.models.kernel import Kernel, KernelClassifier, Scaling, softmax
from classifier.training.folds import balanced_weights, grouped_folds
from classifier.training.training_set import TrainingSet

# Scaled features have a total variance of 1, so this puts a typical pair at 1/e.
_GAMMA = 0.5
_PENALTIES = (0.1, 0.3, 1.0, 3.0)
# Bounds the model's size and the time of a prediction, however many examples there are.
_MAX_CENTRES = 2500
_INNER_FOLDS = 4
_BLOCK = 2000
# Held-out clips would choose less, but the phrases matter most on sounds unlike the training set.
_PHRASE_WEIGHT = 2.0


def fit_ridge(examples: TrainingSet) -> KernelClassifier:
    """The penalty and the softmax temperature are those that best predict held-out groups."""
    classes = np.unique(examples.labels)
    folds = grouped_folds(examples, _INNER_FOLDS)
    scores = np.zeros((len(_PENALTIES), len(examples), len(classes)))
    for fold in np.unique(folds):
        scaling, kernel, solutions = _solve(examples[folds != fold], classes, _PENALTIES)
        scores[:, folds == fold] = kernel(scaling(examples.features[folds == fold])) @ solutions
    if examples.phrases:
        scores += _PHRASE_WEIGHT * examples.phrases.scores(examples.features, classes.tolist())
    calibrations = [_calibrate(held_out, examples, classes) for held_out in scores]
    (_, sharpness), penalty = min(zip(calibrations, _PENALTIES, strict=True))
    return _fitted(examples, penalty, sharpness)


def fit_ridge_untuned(examples: TrainingSet) -> KernelClassifier:
    """Several times quicker, for comparing labels. Its probabilities are not calibrated."""
    return _fitted(examples, 1.0, 1.0)


def _fitted(examples: TrainingSet, penalty: float, sharpness: float) -> KernelClassifier:
    classes = np.unique(examples.labels)
    scaling, kernel, [weights] = _solve(examples, classes, [penalty])
    return KernelClassifier(
        tuple(classes.tolist()),
        scaling,
        kernel,
        (weights * sharpness).astype(np.float32),
        np.zeros(len(classes)),
        phrases=examples.phrases,
        phrase_weight=_PHRASE_WEIGHT * sharpness,
    )


def _solve(
    examples: TrainingSet, classes: np.ndarray, penalties: Sequence[float]
) -> tuple[Scaling, Kernel, np.ndarray]:
    scaling = examples.scaling()
    points, weights = scaling(examples.features), balanced_weights(examples)
    kernel = Kernel(points[_centres(examples, weights)], _GAMMA)
    targets = (examples.labels[:, None] == classes) - 1 / len(classes)
    size = len(kernel.centres)
    gram, moments = np.zeros((size, size)), np.zeros((size, len(classes)))
    for start in range(0, len(points), _BLOCK):
        rows = slice(start, start + _BLOCK)
        root = np.sqrt(weights[rows, None], dtype=np.float64)
        basis = kernel(points[rows]) * root
        gram += basis.T @ basis
        moments += basis.T @ (targets[rows] * root)
    # Duplicate clips would make the system singular without the small diagonal.
    roughness = kernel(kernel.centres) + 1e-3 * np.eye(size, dtype=np.float32)
    solutions = [
        scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram + penalty * roughness), moments)
        for penalty in penalties
    ]
    return scaling, kernel, np.stack(solutions)


def _centres(examples: TrainingSet, weights: np.ndarray) -> np.ndarray:
    """A weighted sample, which favours original clips, thin classes and a site's own sounds."""
    chance = np.sqrt(weights) * examples.weights * np.where(examples.original, 4, 1)
    return np.argsort(np.random.default_rng(0).exponential(size=len(chance)) / chance)[
        :_MAX_CENTRES
    ]


def _calibrate(
    scores: np.ndarray, examples: TrainingSet, classes: np.ndarray
) -> tuple[float, float]:
    """The lowest log loss, and the factor on the scores that gives it."""
    truth = examples.labels[:, None] == classes
    # Uploads may be clean or noisy, so the original clips count as much as all their copies.
    share = np.where(examples.original, examples.original.mean(), 1 - examples.original.mean())
    # Platt's soft targets keep a small, separable dataset from claiming certainty.
    doubt = 1 / (examples.original.sum() + 2)
    targets = truth * (1 - doubt) + doubt / len(classes)

    def loss(sharpness: float) -> float:
        surprise = -(targets * np.log(softmax(scores * sharpness) + 1e-300)).sum(axis=1)
        return float(np.average(surprise, weights=examples.weights / share))

    best = minimize_scalar(loss, bounds=(0.5, 40), method="bounded")
    return float(best.fun), float(best.x)
