"""A dataset and the choices that all experiments on it share."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from joblib import Memory

from classifier.encoder.folders import Encoder
from classifier.errors import DatasetError
from classifier.evaluation.crossvalidation import Folding
from classifier.features import FeatureSet, feature_set
from classifier.models.kernel import KernelClassifier
from classifier.papers.methods import LEARNERS
from classifier.taxonomy import OTHER
from classifier.training.dataset import Clip
from classifier.training.extraction import extract_training_set
from classifier.training.fitting import environmental, fit_classifier
from classifier.training.training_set import TrainingSet


@dataclass(frozen=True)
class Study:
    clips: list[Clip]
    features: FeatureSet
    learner: str
    copies: int
    folding: Folding = field(default_factory=Folding)
    cache: Path | None = None
    encoder: Encoder | None = None
    """If the features are an encoder's."""
    _extracted: dict[tuple[str, int], TrainingSet] = field(default_factory=dict)

    def examples(self, features: str | None = None, copies: int | None = None) -> TrainingSet:
        chosen = feature_set(features) if features else self.features
        key = (chosen.key, self.copies if copies is None else copies)
        if key not in self._extracted:
            changed = [clip.path.stat().st_mtime_ns for clip in self.clips]
            extract = Memory(self.cache, verbose=0).cache(_extract, ignore=["features"])
            self._extracted[key] = extract(self.clips, chosen, *key, changed)
        return self._extracted[key]

    def fit(self, examples: TrainingSet) -> KernelClassifier:
        return fit_classifier(examples, LEARNERS[self.learner])

    def method(self, examples: TrainingSet) -> str:
        clips = int(examples.original.sum())
        return (
            f"{clips} clips, features {examples.key}, learner {self.learner}, "
            f"{len(examples) // clips - 1} augmented copies; {self.folding.describe(examples)}."
        )


def named_events(examples: TrainingSet) -> TrainingSet:
    """Without speech, music and `other`: the problem that the paper poses."""
    events = environmental(examples)
    events = events[events.labels != OTHER]
    if len(np.unique(events.labels)) < 2:
        raise DatasetError("This experiment needs two labels besides speech, music and other.")
    return events


def _extract(
    clips: list[Clip], features: FeatureSet, key: str, copies: int, changed: list[int]
) -> TrainingSet:
    """`key` and `changed` only make the cache notice other features and edited files."""
    return extract_training_set(clips, features, copies=copies)
