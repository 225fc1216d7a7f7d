"""Find the rows of a table that meet a condition. Each answer is kept for the request."""

from collections.abc import Callable

import numpy as np

from soundsearch.engines import schema
from soundsearch.engines.conditions import (
    All,
    AnyOf,
    Condition,
    Entries,
    Flag,
    Has,
    Labels,
    Not,
    Phrase,
    Prefix,
    Range,
    Scored,
)
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.engines.embedded.columns import spans
from soundsearch.engines.embedded.table import Table

Rows = np.ndarray | slice
_ALL_ROWS = slice(None)


class Matcher:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._known: dict[tuple[str, Condition], np.ndarray] = {}

    def rows(self, condition: Condition) -> np.ndarray:
        """The living items that match, in the table's order."""
        return self._once("rows", condition, self._find)

    def test(self, condition: Condition, rows: Rows) -> np.ndarray:
        """Whether each of these items matches."""
        if rows is _ALL_ROWS:
            return self._once("everywhere", condition, lambda c: self._test(c, rows))
        return self._test(condition, rows)

    def items_of(self, entry_rows: np.ndarray) -> np.ndarray:
        return spans(self.table["first_item"][entry_rows], self.table["end_item"][entry_rows])

    def numbers(self, field: str, rows: Rows) -> np.ndarray:
        table = self.table
        return table[field][rows if field in table.of_items else table["owner"][rows]]

    def scores(self, items: Scored, rows: np.ndarray) -> np.ndarray:
        """The score of each of these sorted rows, or 0."""
        own, scores = self.rows_of(items), np.zeros(len(rows))
        if len(rows):
            places = rows.searchsorted(own)
            is_there = rows.take(places, mode="clip") == own
            scores[places[is_there]] = items.scores[is_there]
        return scores

    def rows_of(self, items: Scored) -> np.ndarray:
        """The row of each, or -1 if the table lacks it."""
        return self._once("places", items, self._locate) if items.rows is None else items.rows

    def _locate(self, items: Scored) -> np.ndarray:
        ids = self.table[schema.ID]
        rows = np.flatnonzero(np.isin(ids, items.ids) & self.table.alive_items)
        found = dict(zip(ids[rows].tolist(), rows.tolist(), strict=True))
        return np.array([found.get(pk, -1) for pk in items.ids.tolist()], int)

    def _once(
        self, what: str, condition: Condition, compute: Callable[..., np.ndarray]
    ) -> np.ndarray:
        if (known := self._known.get((what, condition))) is None:
            known = self._known[what, condition] = compute(condition)
        return known

    def _find(self, condition: Condition) -> np.ndarray:
        table = self.table
        if _is_keywords(condition):
            return self.items_of(np.flatnonzero(self._entry_mask(condition) & table.alive))
        if isinstance(condition, Entries):
            is_listed = np.isin(table[schema.ENTRY], condition.ids)
            return self.items_of(np.flatnonzero(is_listed & table.alive))
        if isinstance(condition, Scored):
            rows = self.rows_of(condition)
            return np.sort(rows[rows >= 0])
        if isinstance(condition, AnyOf) and _is_sparse(condition):
            return np.flatnonzero(_mask(len(table.alive_items), *map(self.rows, condition.parts)))
        if isinstance(condition, All) and _is_sparse(condition):
            words = tuple(filter(_is_keywords, condition.parts))
            first = All(words) if words else next(filter(_is_sparse, condition.parts))
            rows = self.rows(first)
            for part in condition.parts:
                if part is not first and not _is_keywords(part):
                    rows = rows[self._test(part, rows)]
            return rows
        return np.flatnonzero(self.test(condition, _ALL_ROWS) & table.alive_items)

    def _test(self, condition: Condition, rows: Rows) -> np.ndarray:
        table = self.table
        if _is_keywords(condition):
            return self._entry_mask(condition)[table["owner"][rows]]
        match condition:
            case Range(field, low, high):
                numbers = self.numbers(field, rows)
                return numbers >= low if high == np.inf else (numbers >= low) & (numbers <= high)
            case Flag(name):
                return table[name][rows]
            case Labels(labels):
                own = table["label"][rows]
                return _combined(np.logical_or, [own == LABEL_CODES[n] for n in labels], len(own))
            case Entries(ids):
                return np.isin(self.numbers(schema.ENTRY, rows), ids)
            case Has(field, values):
                members = table.keywords[field].rows_with(table.keywords[field].codes(values))
                return _mask(len(table.alive_items), members)[rows]
            case Scored():
                return _mask(len(table.alive_items), self.rows(condition))[rows]
            case Not(part):
                return ~self.test(part, rows)
        assert isinstance(condition, All | AnyOf)
        join = np.logical_and if isinstance(condition, All) else np.logical_or
        size = len(table.alive_items if isinstance(rows, slice) else rows)
        return _combined(join, [self.test(part, rows) for part in condition.parts], size)

    def _entry_mask(self, condition: Condition) -> np.ndarray:
        size = len(self.table.alive)
        return self._once("mask", condition, lambda c: _mask(size, self._entry_rows(c)))

    def _entry_rows(self, condition: Condition) -> np.ndarray:
        return self._once("entries", condition, self._look_up)

    def _look_up(self, condition: Condition) -> np.ndarray:
        """In no order, and perhaps repeated or dead."""
        fields = self.table.keywords
        match condition:
            case Has(field, values):
                return fields[field].rows_with(fields[field].codes(values))
            case Phrase(field, values):
                return fields[field].rows_with_phrase(values)
            case Prefix(field, start):
                return fields[field].rows_with(fields[field].strings.codes_from(start))
            case AnyOf(parts):
                return np.concatenate(list(map(self._entry_rows, parts)))
        assert isinstance(condition, All)
        first, *others = sorted(condition.parts, key=lambda part: len(self._entry_rows(part)))
        rows = self._entry_rows(first)
        for part in others:
            rows = rows[self._entry_mask(part)[rows]] if len(rows) else rows
        return rows


def _is_keywords(condition: Condition) -> bool:
    """Whether the inverted indexes of whole sounds can answer it by themselves."""
    if isinstance(condition, All | AnyOf):
        return bool(condition.parts) and all(map(_is_keywords, condition.parts))
    return isinstance(condition, Has | Phrase | Prefix) and condition.field != schema.CLASS


def _is_sparse(condition: Condition) -> bool:
    """Whether its matches can be listed without visiting every row."""
    if isinstance(condition, All | AnyOf):
        return (any if isinstance(condition, All) else all)(map(_is_sparse, condition.parts))
    return isinstance(condition, Scored | Entries) or _is_keywords(condition)


def _mask(size: int, *rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, bool)
    for some in rows:
        mask[some] = True
    return mask


def _combined(join: np.ufunc, masks: list[np.ndarray], size: int) -> np.ndarray:
    result = np.full(size, join.identity, bool)
    for mask in masks:
        join(result, mask, out=result)
    return result
