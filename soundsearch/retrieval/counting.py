"""Counts that stay quick on a large library by stopping early, and that say when they did."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from classifier.taxonomy import LABELS
from soundsearch.retrieval.criteria import MAX_RESULTS


@dataclass(frozen=True)
class Count:
    value: int
    capped: bool = False
    """The true count is at least `value`."""

    def __bool__(self) -> bool:
        return bool(self.value or self.capped)


def capped_count(rows: QuerySet[Any]) -> Count:
    found = rows.values("pk")[: MAX_RESULTS + 1].count()
    return Count(min(found, MAX_RESULTS), found > MAX_RESULTS)


def class_counts(rows: QuerySet[Any]) -> dict[str, Count]:
    """A count for each label, and under "" for sounds that have none."""
    found = Counter(rows.values_list("label", flat=True)[: MAX_RESULTS + 1])
    capped = found.total() > MAX_RESULTS
    return {label: Count(min(found[label], MAX_RESULTS), capped) for label in (*LABELS, "")}
