"""Learners turn examples into a `Stage`. They tune and calibrate on those examples alone."""

from collections.abc import Callable

import numpy as np

from classifier.errors import DatasetError
from classifier.examples import Examples
from classifier.learning.ridge import fit_ridge
from classifier.learning.svm import fit_svm
from classifier.model import Model
from classifier.stage import Kernel, Scaling, Stage
from classifier.taxonomy import ENVIRONMENTAL, kind_of

Learner = Callable[[Examples], Stage]

LEARNERS: dict[str, Learner] = {"ridge": fit_ridge, "svm": fit_svm}


def environmental(examples: Examples) -> Examples:
    return examples[by_kind(examples).labels == ENVIRONMENTAL]


def by_kind(examples: Examples) -> Examples:
    return examples.with_labels([kind_of(label) for label in examples.labels])


def fit_stage(examples: Examples, learner: Learner) -> Stage:
    classes = np.unique(examples.labels).tolist()
    if len(classes) > 1:
        return learner(examples)
    # A dataset without speech or music still makes a whole model.
    nowhere = Kernel(examples.features[:0], gamma=1)
    return Stage(
        tuple(classes), Scaling.fit(examples.features), nowhere, np.zeros((0, 1)), np.zeros(1)
    )


def train_model(examples: Examples, learner: Learner = fit_ridge) -> Model:
    events = environmental(examples)
    if not len(events):
        raise DatasetError("The dataset needs a label other than speech and music.")
    return Model(examples.key, fit_stage(by_kind(examples), learner), fit_stage(events, learner))
