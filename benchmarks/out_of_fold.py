from collections.abc import Iterator

from benchmarks import TINY
from classifier.evaluation.crossvalidation import Folding
from classifier.models.archive import SHIPPED_CLAP
from classifier.models.model import Model
from classifier.papers.methods import LEARNERS
from classifier.training.fitting import train_model
from classifier.training.training_set import TrainingSet, load_training_set


def base_set() -> TrainingSet:
    """What the default model was trained on."""
    examples = load_training_set(SHIPPED_CLAP)
    return examples[examples.clips % 8 == 0] if TINY else examples


def fold_models(
    examples: TrainingSet, learner: str = "ridge"
) -> Iterator[tuple[Model, TrainingSet]]:
    """For each of the manifest's folds: a model that never saw it, and its clips."""
    for train, test in Folding().splits(examples):
        yield train_model(train, LEARNERS[learner]), test
