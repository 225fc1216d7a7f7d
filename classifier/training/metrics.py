"""Measures of predicted labels against true ones. Web pages show them, so they need no library."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

Labels = Sequence[str]


def accuracy(truth: Labels, predicted: Labels) -> float:
    return fmean(true == guess for true, guess in zip(truth, predicted, strict=True))


def confusion(truth: Labels, predicted: Labels) -> dict[str, dict[str, int]]:
    """From each true label to how often each label was predicted for it."""
    pairs = Counter(zip(truth, predicted, strict=True))
    columns = sorted({*truth, *predicted})
    return {row: {name: pairs[row, name] for name in columns} for row in sorted(set(truth))}


def recalls(truth: Labels, predicted: Labels) -> dict[str, float]:
    rows = confusion(truth, predicted)
    return {label: row[label] / sum(row.values()) for label, row in rows.items()}


def balanced_accuracy(truth: Labels, predicted: Labels) -> float:
    return fmean(recalls(truth, predicted).values())
