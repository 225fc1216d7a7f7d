from collections.abc import Iterator

from classifier.evaluation.crossvalidation import Folding
from classifier.models.model import Model
from classifier.papers.methods import LEARNERS
from classifier.training.fitting import train_model
from classifier.training.training_set import TrainingSet


def fold_models(
    examples: TrainingSet, learner: str = "ridge"
) -> Iterator[tuple[Model, TrainingSet]]:
    """For each of the manifest's folds: a model that never saw it, and its clips."""
    for train, test in Folding().splits(examples):
        yield train_model(train, LEARNERS[learner]), test
