"""One state of the index. A change gives a new state, and only download counts change in place."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from classifier.models.similarity import DIMENSIONS
from soundsearch.conf import options
from soundsearch.engines import documents, schema
from soundsearch.engines.base import Ranked
from soundsearch.engines.conditions import Among, Scored
from soundsearch.engines.cursor import Cursor, News
from soundsearch.engines.documents import Batch
from soundsearch.engines.embedded import ivf
from soundsearch.engines.embedded.columns import Column
from soundsearch.engines.embedded.keywords import Keywords

SPACES = {"timbre": schema.HAS_TIMBRE, "embedding": schema.HAS_EMBEDDING}
"""Each kind of vector, and the flag of the items that have one."""
_MOST_MASKS, _PIECE = 24, 250


@dataclass(frozen=True)
class Table:
    cursor: Cursor
    keywords: Mapping[str, Keywords]
    of_entries: Mapping[str, Column]
    of_items: Mapping[str, Column]
    alive: np.ndarray
    """False for an entry's row that has been deleted, or replaced by a later row."""
    centres: Mapping[str, np.ndarray]
    trained_on: Mapping[str, int]
    """How many vectors each space had when its centres were fitted."""
    sealed: int = 0
    """How many entries' rows the inverted indexes cover."""
    sealed_at: int = 0
    """The last change that it had when it was compacted."""
    is_intact: Callable[[], bool] = field(default=lambda: True)
    """False once the file that it maps has been written to, after which reading it may kill."""
    inverted_lists: dict[str, ivf.Lists] = field(default_factory=dict)
    """Made on first need, and shared by all the states between two compactions."""

    @classmethod
    def empty(cls, cursor: Cursor) -> "Table":
        batch, centres = documents.batch_of([]), dict.fromkeys(SPACES, np.zeros((0, DIMENSIONS)))
        of_entries, of_items = _arrays(batch, 0, centres)
        return cls(
            cursor,
            {name: Keywords.empty() for name in batch.keywords},
            _columns(of_entries),
            _columns(of_items),
            np.zeros(0, bool),
            centres,
            dict.fromkeys(SPACES, 0),
        )

    def __getitem__(self, name: str) -> np.ndarray:
        return (self.of_items.get(name) or self.of_entries[name]).values

    @cached_property
    def alive_items(self) -> np.ndarray:
        return self.alive[self["owner"]]

    @cached_property
    def _masks(self) -> dict[Hashable, np.ndarray]:
        return {}

    def remembered(self, key: Hashable, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Keeps masks of all rows, since most searches have the same filters and visible sounds."""
        if (mask := self._masks.get(key)) is None:
            if len(self._masks) >= _MOST_MASKS:
                self._masks.clear()
            mask = self._masks[key] = compute()
        return mask

    def ranked(self, rows: np.ndarray, scores: np.ndarray) -> Ranked:
        entries = self[schema.ENTRY].take(self["owner"].take(rows))
        return Ranked.of(Scored(self[schema.ID].take(rows), scores, rows), entries)

    def lists(self, space: str) -> ivf.Lists:
        if space not in self.inverted_lists:
            count = int(self["end_item"][self.sealed - 1]) if self.sealed else 0
            rows, size = np.flatnonzero(self[SPACES[space]][:count]), len(self.centres[space])
            lists = ivf.Lists.of(rows, self[f"{space}_cluster"], self["hubness"], size, count)
            self.inverted_lists[space] = lists
        return self.inverted_lists[space]

    @cached_property
    def is_all_embedded(self) -> bool:
        return not (self[schema.HAS_TIMBRE] & ~self[schema.HAS_EMBEDDING] & self.alive_items).any()

    @cached_property
    def unsealed(self) -> int:
        """How many rows compacting would index or remove."""
        return len(self.alive) - int(np.count_nonzero(self.alive[: self.sealed]))

    def updated(self, news: News, pause: Callable[[], None]) -> "Table":
        """`pause` is called between pieces of the work, each of some milliseconds."""
        if changed := news.entry_ids:
            table = replace(self, cursor=news.cursor, alive=self.alive & ~self._rows_of(changed))
        else:  # Unlike `replace`, a copy keeps the cached masks.
            table = copy(self)
            object.__setattr__(table, "cursor", news.cursor)
        for start in range(0, len(changed), _PIECE):
            pause()
            table = table.extended(documents.batch_of(changed[start : start + _PIECE]))
        if counts := news.counted_ids and documents.downloads_of(news.counted_ids):
            rows = np.flatnonzero(table._rows_of(list(counts)))
            table[schema.DOWNLOADS][rows] = [
                counts[pk] for pk in table[schema.ENTRY][rows].tolist()
            ]
        return table

    def _rows_of(self, entry_ids: Sequence[int]) -> np.ndarray:
        return Among.of(entry_ids).has(self[schema.ENTRY])

    def extended(self, batch: Batch) -> "Table":
        of_entries, of_items = _arrays(batch, len(self["owner"]), self.centres)
        of_items["owner"] = of_items["owner"] + len(self.alive)
        return replace(
            self,
            keywords={n: old.extended(batch.keywords[n]) for n, old in self.keywords.items()},
            of_entries={n: old.extended(of_entries[n]) for n, old in self.of_entries.items()},
            of_items={n: old.extended(of_items[n]) for n, old in self.of_items.items()},
            alive=np.concatenate([self.alive, np.ones(len(batch.entry_ids), bool)]),
        )

    def compacted(self) -> "Table":
        """Without dead rows, and with every row indexed."""
        of_entries = {name: _kept(self[name], self.alive) for name in self.of_entries}
        of_items = {name: _kept(self[name], self.alive_items) for name in self.of_items}
        of_items["owner"] = (np.cumsum(self.alive, dtype=np.int32) - 1)[of_items["owner"]]
        count = len(of_entries[schema.ENTRY])
        of_entries |= _item_bounds(of_items["owner"], count, 0)
        centres, trained_on = dict(self.centres), dict(self.trained_on)
        for space, flag in SPACES.items():
            rows = np.flatnonzero(of_items[flag])
            if space in of_items and len(rows) > max(ivf.EXACT, 2 * trained_on[space]):
                centres[space] = ivf.fit_centres(of_items[space], rows)
                of_items[f"{space}_cluster"] = ivf.nearest_centres(of_items[space], centres[space])
                trained_on[space] = len(rows)
        keywords = {
            name: each.compacted(self.alive_items if name in schema.OF_ITEMS else self.alive)
            for name, each in self.keywords.items()
        }
        columns = _columns(of_entries), _columns(of_items)
        return Table(
            self.cursor,
            keywords,
            *columns,
            np.ones(count, bool),
            centres,
            trained_on,
            count,
            self.cursor.last,
            self.is_intact,
        )


def _arrays(
    batch: Batch, first_item: int, centres: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    of_items = dict(batch.of_items)
    for space in SPACES:
        vectors = of_items.pop(space)
        if options().VECTOR_BACKEND != "pgvector":
            of_items[space] = ivf.quantised(vectors)
            of_items[f"{space}_cluster"] = ivf.nearest_centres(vectors, centres[space])
    bounds = _item_bounds(of_items["owner"], len(batch.entry_ids), first_item)
    return batch.of_entries | bounds, of_items


def _item_bounds(owners: np.ndarray, entries: int, first_item: int) -> dict[str, np.ndarray]:
    bounds = np.searchsorted(owners, np.arange(entries + 1)).astype(np.int32) + first_item
    return {"first_item": bounds[:-1], "end_item": bounds[1:]}


def _columns(arrays: Mapping[str, np.ndarray]) -> dict[str, Column]:
    return {name: Column.of(array) for name, array in arrays.items()}


def _kept(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return values if kept.all() else values[kept]
