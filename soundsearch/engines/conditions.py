"""What an engine is asked: which items match, and in what order. An item is a sound or a moment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundsearch.engines import schema


@dataclass(frozen=True)
class Has:
    """The keyword field holds any of these values."""

    field: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    """The keyword field holds these values, one after the other."""

    field: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Prefix:
    field: str
    start: str


@dataclass(frozen=True)
class Range:
    """The number is known, and between these bounds or on one."""

    field: str
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Flag:
    name: str


@dataclass(frozen=True)
class Labels:
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Among:
    """The item belongs to one of some entries."""

    mask: np.ndarray
    """Indexed by the entry's id. It ends in a false, which stands for all later ids."""

    @classmethod
    def of(cls, entry_ids: np.ndarray | Sequence[int]) -> "Among":
        ids = np.asarray(entry_ids, np.int64)
        mask = np.zeros(ids.max(initial=0) + 2, bool)
        mask[ids] = True
        return cls(mask)

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.mask))

    def has(self, entry_ids: np.ndarray) -> np.ndarray:
        return self.mask.take(entry_ids, mode="clip")

    def toggled(self, entry_ids: np.ndarray) -> "Among":
        mask = np.pad(self.mask, (0, max(entry_ids.max() + 2 - len(self.mask), 0)))
        mask[entry_ids] ^= True
        return Among(mask)


@dataclass(frozen=True, eq=False)
class Scored:
    """Distinct items. As a condition it matches them, and in a sort key it adds their scores."""

    ids: np.ndarray
    """A sound's is its entry's id, and a moment's is minus its own."""
    scores: np.ndarray
    rows: np.ndarray | None = None
    """Where the embedded index has them, which saves it a search."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Scored":
        rows = None if self.rows is None else self.rows[chosen]
        return Scored(self.ids[chosen], self.scores[chosen], rows)

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        """One after the other, with any repeats."""
        rows = [part.rows for part in parts if part.rows is not None]
        ids, scores = (
            np.concatenate([getattr(p, name) for p in parts]) for name in ("ids", "scores")
        )
        return cls(ids, scores, np.concatenate(rows) if len(rows) == len(parts) else None)

    def with_scores(self, scores: np.ndarray) -> "Scored":
        return Scored(self.ids, scores, self.rows)


@dataclass(frozen=True)
class _Group:
    parts: tuple["Condition", ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """It is kept, because an engine looks the same conditions up many times."""
        return hash((type(self), self.parts))


class All(_Group):
    pass


class AnyOf(_Group):
    pass


@dataclass(frozen=True)
class Not:
    part: "Condition"


Condition = Has | Phrase | Prefix | Range | Flag | Labels | Among | Scored | All | AnyOf | Not
EVERYTHING, NOTHING = All(()), AnyOf(())
IS_MOMENT, IS_LIKELY = Flag(schema.MOMENT), Flag(schema.LIKELY)
IS_WHOLE = Not(IS_MOMENT)


def all_of(*conditions: Condition) -> Condition:
    parts = tuple(p for c in conditions for p in (c.parts if isinstance(c, All) else [c]))
    return parts[0] if len(parts) == 1 else All(parts)


def any_of(*conditions: Condition) -> Condition:
    parts = tuple(p for c in conditions for p in (c.parts if isinstance(c, AnyOf) else [c]))
    return parts[0] if len(parts) == 1 else AnyOf(parts)


@dataclass(frozen=True)
class Points:
    """`weight`, multiplied by a number field if one is named, for the items that match."""

    weight: float
    when: Condition = EVERYTHING
    times: str | None = None


Key = tuple[Points | Scored, ...]
"""A sum. An unknown number adds nothing."""
Order = tuple[Key, ...]
"""The highest first. Each key breaks the ties of the one before, and the item's id the last."""


def by(field: str, sign: float = 1) -> Key:
    return (Points(sign, times=field),)
