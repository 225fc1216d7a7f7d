"""Which descriptors earn their place (Roma et al., section 4.3 and Figures 4 and 5)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from classifier.evaluation.findings import Finding, Table
from classifier.evaluation.study import Study, named_events
from classifier.models.kernel import KernelClassifier
from classifier.papers import roma2010
from classifier.papers.summaries import SUMMARY_SETS
from classifier.papers.svm import HeldOutAccuracy
from classifier.training.training_set import TrainingSet


def summaries(study: Study) -> Iterator[Finding]:
    """MFCC against the Table 1 descriptors, with ever more of the Table 2 summaries."""
    examples = named_events(study.examples("roma2010"))
    descriptor, summary = np.transpose(roma2010.columns())
    accuracy: dict[str, dict[str, float]] = {}
    tables = []
    for name, chosen in (("MFCC", descriptor == "mfcc"), ("Table 1", descriptor != "mfcc")):
        f_measures: dict[str, dict[str, float]] = {}
        for summary_set, members in SUMMARY_SETS.items():
            subset = examples.with_columns(chosen & np.isin(summary, members))
            result = study.folding.held_out(subset, study.fit)
            accuracy.setdefault(name, {})[summary_set] = result.figures()["balanced_accuracy"]
            for label, scores in result.per_class().rows.items():
                f_measures.setdefault(label, {})[summary_set] = scores["F-measure"]
        tables.append(Table(f"F-measure with {name}", f_measures, plot="bars"))
    tables.insert(0, Table("Balanced accuracy", accuracy))
    yield Finding("descriptors", study.method(examples), tables=tables)


@dataclass(frozen=True)
class _OnColumns:
    classifier: KernelClassifier
    columns: np.ndarray

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classifier.classes

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return self.classifier.probabilities(features[:, self.columns])


def selection(study: Study) -> Iterator[Finding]:
    """Wrapper selection on means and variances, repeated inside each training fold."""
    descriptor, summary = np.transpose(roma2010.columns())
    is_basic = np.isin(summary, SUMMARY_SETS["mv"])
    examples = named_events(study.examples("roma2010")).with_columns(is_basic)
    descriptor = descriptor[is_basic]
    choices: list[list[str]] = []

    def select_and_fit(train: TrainingSet) -> _OnColumns:
        choices.append(forward_selection(train[train.original], descriptor))
        columns = np.isin(descriptor, choices[-1])
        return _OnColumns(study.fit(train.with_columns(columns)), columns)

    results = {
        "selected": study.folding.held_out(examples, select_and_fit).figures(),
        "all": study.folding.held_out(examples, study.fit).figures(),
    }
    kept = {
        name: {"share of folds": sum(name in choice for choice in choices) / len(choices)}
        for name in dict.fromkeys(descriptor.tolist())
    }
    tables = [Table("Descriptors", results), Table("Selected descriptors", kept, plot="bars")]
    yield Finding("selection", study.method(examples), tables=tables)


def forward_selection(examples: TrainingSet, descriptor: np.ndarray) -> list[str]:
    """Add the descriptor that helps the SVM most, until none does. One may span many columns."""
    accuracy = HeldOutAccuracy(examples)
    chosen: list[str] = []
    best = 0.0
    while candidates := sorted(set(descriptor.tolist()) - set(chosen)):
        score, name = max(
            (accuracy(examples.with_columns(np.isin(descriptor, [*chosen, name]))), name)
            for name in candidates
        )
        if chosen and score <= best:
            break
        chosen, best = [*chosen, name], score
    return chosen
