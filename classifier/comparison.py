"""A candidate model beside the active one. Plain data, so that a web page can show it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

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
        active, candidate = (self._right(said) for said in (self.active, self.candidate))
        return {
            label: {"sounds": n, "active": active[label] / n, "candidate": candidate[label] / n}
            for label, n in sorted(Counter(self.truth).items())
        }

    def accuracy(self) -> dict[str, float]:
        return {
            name: self._right(getattr(self, name)).total() / len(self.truth)
            for name in ("active", "candidate")
        }

    def balanced_accuracy(self) -> dict[str, float]:
        rows = self.per_class().values()
        return {
            name: sum(row[name] for row in rows) / len(rows) for name in ("active", "candidate")
        }

    def confusion(self) -> dict[str, dict[str, int]]:
        """Of the candidate: from the true label to the predicted."""
        pairs = Counter(zip(self.truth, self.candidate, strict=True))
        columns = sorted({*self.truth, *self.candidate})
        return {
            row: {name: pairs[row, name] for name in columns} for row in sorted(set(self.truth))
        }

    def _right(self, said: list[str]) -> Counter[str]:
        return Counter(true for true, guess in zip(self.truth, said, strict=True) if true == guess)


@dataclass(frozen=True)
class Comparison:
    active_model: str
    reviewed: Trial
    base: Trial
    """Corrections are mostly the old model's errors, and flatter any candidate. This does not."""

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
