"""Measures of predictions for clips that the classifier was not trained on."""

from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from classifier.evaluation.findings import Table
from classifier.training.metrics import accuracy, balanced_accuracy, confusion

_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class HeldOut:
    classes: list[str]
    truth: np.ndarray
    probabilities: np.ndarray

    @property
    def predicted(self) -> np.ndarray:
        return np.array(self.classes)[self.probabilities.argmax(axis=1)]

    @property
    def _labels(self) -> tuple[list[str], list[str]]:
        return self.truth.tolist(), self.predicted.tolist()

    def figures(self) -> dict[str, float]:
        scores = list(self.per_class().rows.values())
        return {
            "accuracy": accuracy(*self._labels),
            "balanced_accuracy": balanced_accuracy(*self._labels),
            "mean_average_precision": float(np.mean([row["average precision"] for row in scores])),
            "expected_calibration_error": self.calibration_error(),
        }

    def calibration_error(self) -> float:
        """How far the top probability is from how often it is right, over ten equal bins."""
        confidence = self.probabilities.max(axis=1)
        bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
        gaps = np.bincount(bins, confidence - (self.predicted == self.truth))
        return float(np.abs(gaps).sum() / len(confidence))

    def per_class(self) -> Table:
        scores = metrics.precision_recall_fscore_support(
            self.truth, self.predicted, labels=self.classes, zero_division=0
        )
        return Table(
            "Each class",
            {
                name: {
                    "tested": int(count),
                    "precision": float(precision),
                    "recall": float(recall),
                    "F-measure": float(f_measure),
                    "average precision": float(
                        metrics.average_precision_score(self.truth == name, probabilities)
                    ),
                }
                for name, probabilities, precision, recall, f_measure, count in zip(
                    self.classes, self.probabilities.T, *scores, strict=True
                )
                if count
            },
        )

    def confusion(self, title: str = "Confusion") -> Table:
        rows = confusion(*self._labels)
        return Table(f"{title} (rows are true, columns predicted)", rows, plot="matrix")
