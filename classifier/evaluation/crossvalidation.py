"""Split examples so that scaling, selection, tuning and calibration see only training folds."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold
from tqdm import tqdm

from classifier.errors import DatasetError
from classifier.evaluation.metrics import HeldOut
from classifier.training.folds import grouped_folds
from classifier.training.training_set import TrainingSet

_GROUPED_FOLDS = 5
_RANDOM_FOLDS = 10


class Classifier(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    def probabilities(self, features: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Folding:
    random_repeats: int = 0
    """If not 0, the paper's random ten-fold, this many times."""
    balance: bool = False

    def describe(self, examples: TrainingSet) -> str:
        if self.random_repeats:
            folds = (
                f"the paper's random ten-fold, {self.random_repeats} times "
                "(OPTIMISTIC: clips of one recording fall on both sides)"
            )
        else:
            whose = "the manifest's folds" if all(examples.folds) else "folds"
            folds = f"{whose}, with groups kept together"
        return folds + ", training classes resampled to one size" * self.balance

    def splits(self, examples: TrainingSet) -> Iterator[tuple[TrainingSet, TrainingSet]]:
        """Training examples, and the original clips to test. Copies stay with their clip."""
        random = np.random.default_rng(0)
        for tested in self._test_clips(examples[examples.original]):
            held_out = np.isin(examples.clips, tested)
            train = examples[~held_out]
            train = _resampled(train, random) if self.balance else train
            yield train, examples[held_out & examples.original]

    def held_out(self, examples: TrainingSet, fit: Callable[[TrainingSet], Classifier]) -> HeldOut:
        classes = np.unique(examples.labels).tolist()
        truth, probabilities = [], []
        for train, test in tqdm(self.splits(examples), "Folds", disable=None, leave=False):
            classifier = fit(train)
            known = [classes.index(name) for name in classifier.classes]
            probabilities.append(np.zeros((len(test), len(classes))))
            probabilities[-1][:, known] = classifier.probabilities(test.features)
            truth.append(test.labels)
        return HeldOut(classes, np.concatenate(truth), np.concatenate(probabilities))

    def _test_clips(self, clips: TrainingSet) -> list[np.ndarray]:
        if self.random_repeats:
            count = min(_RANDOM_FOLDS, np.unique(clips.labels, return_counts=True)[1].max())
            splitter = RepeatedStratifiedKFold(
                n_splits=max(count, 2), n_repeats=self.random_repeats, random_state=0
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The least populated class")
                return [clips.clips[test] for _, test in splitter.split(clips.labels, clips.labels)]
        folds = _given_folds(clips) if any(clips.folds) else grouped_folds(clips, _GROUPED_FOLDS)
        return [clips.clips[folds == fold] for fold in np.unique(folds)]


def _given_folds(clips: TrainingSet) -> np.ndarray:
    if not all(clips.folds) or len(set(clips.folds)) < 2:
        raise DatasetError("Give every clip one of at least two folds, or remove the fold column.")
    fold_of = dict(zip(clips.groups, clips.folds, strict=True))
    for group, fold in zip(clips.groups, clips.folds, strict=True):
        if fold_of[group] != fold:
            raise DatasetError(f"The group {group} is in folds {fold} and {fold_of[group]}.")
    return clips.folds


def _resampled(examples: TrainingSet, random: np.random.Generator) -> TrainingSet:
    """As many clips of each label as the rarest has."""
    clips = examples[examples.original]
    by_label = [clips.clips[clips.labels == label] for label in np.unique(clips.labels)]
    size = min(map(len, by_label))
    kept = [random.choice(numbers, size, replace=False) for numbers in by_label]
    return examples[np.isin(examples.clips, kept)]
