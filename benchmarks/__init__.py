"""Run each module from the checkout, as in `python -m benchmarks.speed`. See docs/benchmarks.md."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from classifier.evaluation.findings import Table

Item = TypeVar("Item")

SOUNDS = Path(os.environ.get("SOUNDS", Path(__file__).parents[2] / "shared" / "sounds"))
TINY = bool(os.environ.get("BENCHMARK_TINY"))
"""CI sets this, to see that each benchmark still runs. Most figures then mean nothing."""


def size(usual: Item, tiny: Item) -> Item:
    return tiny if TINY else usual


def thinned(items: Sequence[Item], tiny: int) -> list[Item]:
    return list(items[:: size(1, max(len(items) // tiny, 1))])


def report(title: str, rows: Mapping[str, Mapping[str, float]], *, measure: str = "") -> None:
    """Print a table. It is a fault of the benchmark if that, or its column `measure`, is empty."""
    print(Table(title, rows).text() if rows else title, end="\n\n", flush=True)
    values = [v for row in rows.values() for name, v in row.items() if measure in ("", name)]
    if not any(value > 0 for value in values):
        raise SystemExit(f"“{title}” measured nothing.")
