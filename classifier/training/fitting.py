"""Learners turn a training set into a classifier. They tune and calibrate on that set alone."""

from collections.abc import Callable

import numpy as np

from classifier.errors import DatasetError
from classifier.models.kernel import Kernel, KernelClassifier, Scaling
from classifier.models.model import Model
from classifier.taxonomy import ENVIRONMENTAL, kind_of
from classifier.training.ridge import fit_ridge
from classifier.training.training_set import TrainingSet

Learner = Callable[[TrainingSet], KernelClassifier]


def environmental(examples: TrainingSet) -> TrainingSet:
    return examples[by_kind(examples).labels == ENVIRONMENTAL]


def by_kind(examples: TrainingSet) -> TrainingSet:
    return examples.with_labels([kind_of(label) for label in examples.labels])


def fit_classifier(examples: TrainingSet, learner: Learner) -> KernelClassifier:
    classes = np.unique(examples.labels).tolist()
    if len(classes) > 1:
        return learner(examples)
    # A dataset without speech or music still makes a whole model.
    nowhere = Kernel(examples.features[:0], gamma=1)
    return KernelClassifier(
        tuple(classes), Scaling.fit(examples.features), nowhere, np.zeros((0, 1)), np.zeros(1)
    )


def train_model(examples: TrainingSet, learner: Learner = fit_ridge) -> Model:
    events = environmental(examples)
    if not len(events):
        raise DatasetError("The dataset needs a label other than speech and music.")
    return Model(
        examples.key, fit_classifier(by_kind(examples), learner), fit_classifier(events, learner)
    )
