"""What an experiment found, as text, as JSON and as plots."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tabulate import tabulate

from classifier.plotting import new_figure


@dataclass(frozen=True)
class Table:
    title: str
    rows: Mapping[str, Mapping[str, float]]
    plot: Literal["bars", "matrix", None] = None

    @property
    def columns(self) -> list[str]:
        return list(next(iter(self.rows.values())))

    def text(self) -> str:
        rows = [[name, *map(_number, row.values())] for name, row in self.rows.items()]
        sides = ["left", *["right"] * len(self.columns)]
        table = tabulate(rows, ["", *self.columns], "plain", disable_numparse=True, colalign=sides)
        return f"{self.title}\n{table}"

    def draw(self, path: Path) -> None:
        figure = new_figure(9, 6.5 if self.plot == "matrix" else 4.5)
        axes = figure.subplots()
        values = np.array([list(row.values()) for row in self.rows.values()])
        if self.plot == "matrix":
            shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
            for row, column in np.argwhere(values):
                colour = "white" if shares[row, column] > 0.5 else "black"
                axes.text(column, row, values[row, column], ha="center", va="center", color=colour)
            axes.set_yticks(range(len(self.rows)), self.rows)
            axes.set_xticks(range(len(self.columns)), self.columns, rotation=40, ha="right")
        else:
            places, width = np.arange(len(self.rows)), 0.8 / len(self.columns)
            for number, column in enumerate(self.columns):
                axes.bar(
                    places - 0.4 + (number + 0.5) * width, values[:, number], width, label=column
                )
            axes.set_xticks(places, self.rows, rotation=40, ha="right")
            axes.set_ylim(0, 1)
            figure.legend(loc="outside right upper")
        axes.set_title(self.title)
        figure.savefig(path)


@dataclass(frozen=True)
class Finding:
    experiment: str
    method: str
    figures: dict[str, Any] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)

    def text(self) -> str:
        figures = (f"{name.replace('_', ' ')}: {_number(v)}" for name, v in self.figures.items())
        head = "\n".join([f"== {self.experiment} ==", self.method, *figures])
        return "\n\n".join([head, *(table.text() for table in self.tables)]) + "\n"

    def json(self) -> dict[str, Any]:
        tables = {table.title: asdict(table)["rows"] for table in self.tables}
        return {
            "experiment": self.experiment,
            "method": self.method,
            **self.figures,
            "tables": tables,
        }

    def draw(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for number, table in enumerate((table for table in self.tables if table.plot), 1):
            table.draw(folder / f"{self.experiment}-{number}.png")


def _number(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)
