"""One classifier for all events, against material first (Roma et al., Tables 3 to 5)."""

from collections.abc import Iterator

import numpy as np

from classifier.errors import DatasetError
from classifier.evaluation.findings import Finding, Table
from classifier.evaluation.study import Study, named_events
from classifier.taxonomy import GAVER_EVENTS, material_of
from classifier.training.training_set import TrainingSet


class _MaterialFirst:
    """Commits to a material, then picks among that material's events."""

    def __init__(self, examples: TrainingSet, study: Study) -> None:
        materials = examples.with_labels([str(material_of(label)) for label in examples.labels])
        self._top = study.fit(materials)
        self._branches = [study.fit(examples[materials.labels == m]) for m in self._top.classes]
        self.classes = tuple(event for branch in self._branches for event in branch.classes)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        material = self._top.probabilities(features).argmax(axis=1, keepdims=True)
        return np.hstack(
            [
                (material == n) * branch.probabilities(features)
                for n, branch in enumerate(self._branches)
            ]
        )


def hierarchy(study: Study) -> Iterator[Finding]:
    examples = named_events(study.examples())
    if unknown := set(examples.labels.tolist()) - set(GAVER_EVENTS):
        raise DatasetError(f"The hierarchy needs Gaver's events. {min(unknown)!r} has no material.")
    results = {
        "direct": study.folding.held_out(examples, study.fit),
        "hierarchical": study.folding.held_out(examples, lambda e: _MaterialFirst(e, study)),
    }
    accuracy = {
        name: {key: result.figures()[key] for key in ("accuracy", "balanced_accuracy")}
        for name, result in results.items()
    }
    confusions = [result.confusion(name.capitalize()) for name, result in results.items()]
    yield Finding(
        "hierarchy", study.method(examples), tables=[Table("Accuracy", accuracy), *confusions]
    )
