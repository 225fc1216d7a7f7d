from collections.abc import Iterator

from classifier.evaluation.crossvalidation import Folding
from classifier.examples import Examples
from classifier.learning import LEARNERS, train_model
from classifier.model import Model


def fold_models(examples: Examples, learner: str = "ridge") -> Iterator[tuple[Model, Examples]]:
    """For each of the manifest's folds: a model that never saw it, and its clips."""
    for train, test in Folding().splits(examples):
        yield train_model(train, LEARNERS[learner]), test
