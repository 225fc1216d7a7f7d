"""Find the rows of a table that meet a condition. Each answer is kept for the request."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from classifier.search.arrays import spans
from soundsearch.engines import schema
from soundsearch.engines.conditions import (
    All,
    Among,
    AnyOf,
    Condition,
    Flag,
    Has,
    Labels,
    Not,
    Phrase,
    Prefix,
    Range,
    Scored,
    all_of,
)
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.engines.embedded import ivf
from soundsearch.engines.embedded.columns import distinct, is_among, mask_of, where
from soundsearch.engines.embedded.table import Table

Rows = np.ndarray | slice
_ALL_ROWS = slice(None)
_NO_ROWS = np.zeros(0, np.int32)
_SPARSE, _DENSE = 40, 8
"""A sparse set has at most one row in this many, and a dense one at least one in this many."""


class Matcher:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._known: dict[tuple[str, Condition], np.ndarray] = {}
        self._is_keywords = cache(_is_keywords)
        self._owners: tuple[Rows, np.ndarray] = _ALL_ROWS, table["owner"]

    def rows(self, condition: Condition) -> np.ndarray:
        """The living items that match, in the table's order."""
        return self._once("rows", condition, self._find)

    def test(self, condition: Condition, rows: Rows) -> np.ndarray:
        """Whether each of these items matches."""
        if rows is _ALL_ROWS:
            return self._once("everywhere", condition, lambda c: self._test(c, rows))
        return self._test(condition, rows)

    def broad_mask(self, condition: Condition) -> np.ndarray | None:
        """Whether each row is a living match. None unless the matches are very many."""
        if self._is_sparse(condition):
            return None
        mask = self.test(condition, _ALL_ROWS) & self.table.alive_items
        return mask if np.count_nonzero(mask) > max(len(mask) // _DENSE, ivf.EXACT) else None

    def entry_mask(self, condition: Condition) -> np.ndarray:
        """For keywords and entries: whether each entry's row matches, even if it is dead."""
        table = self.table
        if isinstance(condition, Among):
            return table.remembered(
                ("entries", condition), lambda: condition.has(table[schema.ENTRY])
            )
        if isinstance(condition, All):
            masks = list(map(self.entry_mask, condition.parts))
            return _combined(np.logical_and, masks, len(table.alive))
        return self._once(
            "mask", condition, lambda c: mask_of(len(table.alive), self._entry_rows(c))
        )

    def items_of(self, entry_rows: np.ndarray) -> np.ndarray:
        """For sorted rows. Most sounds have no moments, and those are the quicker to list."""
        first, end = (self.table[name].take(entry_rows) for name in ("first_item", "end_item"))
        moments = spans(*where(end - first > 1, first + 1, end))
        return (
            np.sort(np.concatenate([first, moments]), kind="stable")
            if len(moments)
            else first.astype(int)
        )

    def numbers(self, field: str, rows: Rows) -> np.ndarray:
        is_own = field in self.table.of_items
        return _at(self.table[field], rows if is_own else self.owners(rows))

    def owners(self, rows: Rows) -> np.ndarray:
        """A sort key asks this of the same rows for each of its parts."""
        if self._owners[0] is not rows:
            self._owners = rows, _at(self.table["owner"], rows)
        return self._owners[1]

    def is_empty(self, condition: Condition) -> bool:
        """True only if that is quick to see."""
        return self._is_keywords(condition) and not len(self._entry_rows(condition))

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
        if self._is_keywords(condition):
            if len(postings := self._entry_rows(condition)) > len(table.alive) // _SPARSE:
                return self._items_in(self.entry_mask(condition))
            entries = distinct(len(table.alive), postings)
            return self.items_of(where(table.alive.take(entries), entries)[0])
        if isinstance(condition, Among):
            return self._items_in(self.entry_mask(condition))
        if isinstance(condition, Scored):
            rows = self.rows_of(condition)
            return np.sort(rows[rows >= 0])
        if isinstance(condition, AnyOf) and self._is_sparse(condition):
            found = [rows for rows in map(self.rows, condition.parts) if len(rows)]
            if len(found) == 1:
                return found[0]
            return distinct(len(table.alive_items), np.concatenate([_NO_ROWS, *found]))
        if isinstance(condition, All) and self._is_sparse(condition):
            # The sets of one search differ in their filters, and share what they start from.
            sparse = sorted(filter(self._is_sparse, condition.parts), key=_breadth)
            words = [part for part in sparse if self._is_keywords(part) and not _is_facet(part)]
            used = sparse[:1] if sparse[0] not in words else words
            first, rest = all_of(*used), [part for part in condition.parts if part not in used]
            passes = [self._once("among", All((first, part)), self._passes) for part in rest]
            return where(
                _combined(np.logical_and, passes, len(self.rows(first))), self.rows(first)
            )[0]
        return np.flatnonzero(self.test(condition, _ALL_ROWS) & table.alive_items)

    def _items_in(self, entry_mask: np.ndarray) -> np.ndarray:
        is_wanted = entry_mask & self.table.alive
        if np.count_nonzero(is_wanted) > len(is_wanted) // _DENSE:
            return np.flatnonzero(is_wanted.take(self.table["owner"]))
        return self.items_of(np.flatnonzero(is_wanted))

    def _is_sparse(self, condition: Condition) -> bool:
        """Whether listing its matches first is quicker than testing everything on every row."""
        if self._is_keywords(condition):
            return True
        if isinstance(condition, All | AnyOf):
            return (any if isinstance(condition, All) else all)(
                map(self._is_sparse, condition.parts)
            )
        if isinstance(condition, Among):
            return condition.size <= len(self.table.alive) // _SPARSE
        return isinstance(condition, Scored | Labels)

    def _passes(self, pair: All) -> np.ndarray:
        first, part = pair.parts
        if isinstance(part, Not):
            return ~self._once("among", All((first, part.part)), self._passes)
        return self._test(part, self.rows(first))

    def _test(self, condition: Condition, rows: Rows) -> np.ndarray:
        table = self.table
        if self._is_keywords(condition):
            if rows is _ALL_ROWS:
                return mask_of(len(table.alive_items), self.rows(condition))
            if isinstance(condition, Has) and _is_facet(condition):
                facet = table.keywords[condition.field]
                return facet.holds(self.owners(rows), facet.codes(condition.values))
            if self.is_empty(condition):
                return np.zeros(len(self.owners(rows)), bool)
            return self.entry_mask(condition).take(self.owners(rows))
        match condition:
            case Flag(name):
                return _at(table[name], rows)
            case Range() | Labels() | Among():
                if isinstance(rows, slice) or len(rows) > len(table.alive) // _SPARSE:
                    everywhere = partial(self._compare, condition, _ALL_ROWS)
                    return _at(table.remembered(condition, everywhere), rows)
                return self._compare(condition, rows)
            case Has(field, values):
                members = table.keywords[field].rows_with(table.keywords[field].codes(values))
                return _at(mask_of(len(table.alive_items), members), rows)
            case Scored():
                return _at(mask_of(len(table.alive_items), self.rows(condition)), rows)
            case Not(part):
                return ~self.test(part, rows)
        assert isinstance(condition, All | AnyOf)
        join = np.logical_and if isinstance(condition, All) else np.logical_or
        size = len(table.alive_items if isinstance(rows, slice) else rows)
        return _combined(join, [self.test(part, rows) for part in condition.parts], size)

    def _compare(self, condition: Range | Labels | Among, rows: Rows) -> np.ndarray:
        if isinstance(condition, Among):
            if isinstance(rows, slice):
                return self.entry_mask(condition).take(self.table["owner"])
            return condition.has(self.numbers(schema.ENTRY, rows))
        if isinstance(condition, Labels):
            codes = np.array([LABEL_CODES[label] for label in condition.labels], np.uint8)
            return is_among(self.numbers(schema.LABEL, rows), codes)
        numbers = self.numbers(condition.field, rows)
        return (numbers >= condition.low) & (numbers <= condition.high)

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
                return np.concatenate([_NO_ROWS, *map(self._entry_rows, parts)])
        assert isinstance(condition, All)
        first, *others = sorted(condition.parts, key=lambda part: len(self._entry_rows(part)))
        rows = self._entry_rows(first)
        for part in others:
            rows = where(self.entry_mask(part).take(rows), rows)[0] if len(rows) else rows
        return rows


def _is_keywords(condition: Condition) -> bool:
    """Whether the inverted indexes of whole sounds can answer it by themselves."""
    if isinstance(condition, All | AnyOf):
        return bool(condition.parts) and all(map(_is_keywords, condition.parts))
    return isinstance(condition, Has | Phrase | Prefix) and condition.field not in schema.OF_ITEMS


def _is_facet(condition: Condition) -> bool:
    """A value of the host's own, such as a licence, may be that of most sounds."""
    return isinstance(condition, Has) and condition.field.startswith("field_")


def _breadth(condition: Condition) -> int:
    """Roughly how much such a condition matches. The narrowest is listed, and the rest tested."""
    if isinstance(condition, Scored | Among):
        return 0
    return 3 if _is_facet(condition) else 2 if isinstance(condition, Labels) else 1


def _at(values: np.ndarray, rows: Rows) -> np.ndarray:
    return values if isinstance(rows, slice) else values.take(rows)


def _combined(join: np.ufunc, masks: list[np.ndarray], size: int) -> np.ndarray:
    if len(masks) < 2:
        return masks[0] if masks else np.full(size, join.identity, bool)
    result = join(masks[0], masks[1])
    for mask in masks[2:]:
        join(result, mask, out=result)
    return result
