"""A candidate model beside the active one. Plain data, so that a web page can show it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from classifier.training import metrics

# Two fits of the same data differ by about a point.
TOLERANCE = 0.02


@dataclass(frozen=True)
class Trial:
    """The true label of each held-out sound, and what each model said."""

    truth: list[str]
    active: list[str]
    candidate: list[str]

    def per_class(self) -> dict[str, dict[str, float]]:
        """How many sounds each label has, and the share of them that each model gets right."""
        recalls = self._of_each_model(metrics.recalls)
        return {
            label: {"sounds": count, **{name: each[label] for name, each in recalls.items()}}
            for label, count in sorted(Counter(self.truth).items())
        }

    def accuracy(self) -> dict[str, float]:
        return self._of_each_model(metrics.accuracy)

    def balanced_accuracy(self) -> dict[str, float]:
        return self._of_each_model(metrics.balanced_accuracy)

    def confusion(self) -> dict[str, dict[str, int]]:
        """The candidate's confusion matrix."""
        return metrics.confusion(self.truth, self.candidate)

    def _of_each_model(self, measure: Callable[[list[str], list[str]], Any]) -> dict[str, Any]:
        return {name: measure(self.truth, getattr(self, name)) for name in ("active", "candidate")}


@dataclass(frozen=True)
class Comparison:
    active_model: str
    reviewed: Trial
    base: Trial
    """A trial on the base clips, since corrections are the old model's errors and favour a new."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Comparison":
        return cls(data["active_model"], Trial(**data["reviewed"]), Trial(**data["base"]))

    @property
    def is_worse(self) -> bool:
        reviewed, base = self.reviewed.accuracy(), self.base.balanced_accuracy()
        return (
            reviewed["candidate"] < reviewed["active"]
            or base["candidate"] < base["active"] - TOLERANCE
        )
