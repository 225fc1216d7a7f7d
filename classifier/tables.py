"""CSV files, as spreadsheets really save and open them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bs4.dammit import UnicodeDammit

from classifier.errors import DatasetError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 30

Column = str | tuple[str, ...]
"""A name, or several of which one is enough."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    problem: str = ""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(data: bytes, *, required: Sequence[Column], lenient: bool = False) -> list[Row]:
    """The rows below the first line that names the `required` columns, in any letter case.

    If `lenient`, a row with too many cells has a `problem`, so that the caller can list them all.
    """
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    headers = [
        (found[0], -len(found[1]), delimiter, found[1])
        for delimiter in _DELIMITERS
        if (found := _find_header(text, delimiter, required))
    ]
    if not headers:
        wanted = ", ".join(" or ".join(_choices(column)) for column in required)
        raise DatasetError(
            f"No header row has the columns {wanted}. "
            "The file must be CSV, with the column names above the data."
        )
    header_line, _, delimiter, names = min(headers)
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise DatasetError(f"Line {header_line} names the column {min(repeated)} twice.")
    rows = []
    for line, cells in _records(text, delimiter, after=header_line):
        problem = (
            f"has more cells than the header. Put quotes around text that contains {delimiter!r}."
        )
        if (is_long := any(cells[len(names) :])) and not lenient:
            raise DatasetError(f"Line {line} {problem}")
        if any(cells) and [cell.casefold() for cell in cells] != names:
            rows.append(Row(line, dict(zip(names, cells, strict=False)), f"It {problem}" * is_long))
    return rows


def _find_header(
    text: str, delimiter: str, required: Sequence[Column]
) -> tuple[int, list[str]] | None:
    lines = io.StringIO(text, newline="")
    for number, line in zip(range(1, _HEADER_WITHIN_LINES + 1), lines, strict=False):
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        names = [cell.strip().casefold() for cell in cells]
        if all(set(_choices(column)) & set(names) for column in required):
            return number, names
    return None


def _choices(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


def _records(text: str, delimiter: str, *, after: int) -> Iterator[tuple[int, list[str]]]:
    lines = (line.rstrip(" \r\n") + "\n" for line in list(io.StringIO(text, newline=""))[after:])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = after + 1
    try:
        for cells in reader:
            yield start, [cell.strip() for cell in cells]
            start = after + reader.line_num + 1
    except csv.Error as error:
        raise DatasetError(f"Line {start} has a quote that is out of place ({error}).") from error


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def from_text(cell: str) -> str:
    """Undo `as_text`. Any other leading apostrophe is part of the text."""
    return cell[1:] if as_text(cell[1:]) == cell else cell
