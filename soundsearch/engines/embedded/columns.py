"""Arrays and lists of strings that grow at the end, while readers keep the part that they saw."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from classifier.search.arrays import sorted_set

_FEW, _SORTED_ONE_IN = 6, 20
_MANY_STRINGS, _COMPARED_BYTES = 50, 32
_UNKNOWN = -2


@dataclass(frozen=True)
class Column:
    buffer: np.ndarray
    length: int

    @classmethod
    def of(cls, values: np.ndarray) -> "Column":
        return cls(values, len(values))

    @property
    def values(self) -> np.ndarray:
        return self.buffer[: self.length]

    def extended(self, values: np.ndarray) -> "Column":
        """It shares this column's buffer while there is room, so extend a column only once."""
        buffer, length = self.buffer, self.length + len(values)
        if length > len(buffer):
            buffer = np.empty((length * 3 // 2, *buffer.shape[1:]), buffer.dtype)
            buffer[: self.length] = self.values
        buffer[self.length : length] = values
        return Column(buffer, length)


class Strings(dict[str, int]):
    """Numbers strings: those of the file in sorted order, then later ones as they come.

    Indexing it with a new string adds that string.
    """

    def __init__(self, text: np.ndarray, starts: np.ndarray) -> None:
        self._text, self._starts = text.data, starts.data
        self.sorted = len(starts) - 1
        self._later: list[str] = []
        self._numbers: tuple[Mapping[str, int], np.ndarray] = {}, np.zeros(0, np.int32)

    @staticmethod
    def arrays(strings: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For sorted strings, each of which ends in a zero byte there."""
        text = np.frombuffer("".join(f"{s}\0" for s in strings).encode(), np.uint8)
        return text, np.concatenate([[0], np.flatnonzero(text == 0) + 1])

    @property
    def size(self) -> int:
        return self.sorted + len(self._later)

    def __missing__(self, string: str) -> int:
        if (code := self.find(string)) is None:
            code = self.size
            self._later.append(string)
        self[string] = code
        return code

    def add(self, strings: Sequence[str]) -> np.ndarray:
        """Returns the code of each. One that is already here keeps its own."""
        unknown = [s for s in set(strings) if s not in self] if self.sorted else []
        if len(unknown) > _MANY_STRINGS:
            guesses = zip(unknown, self._guesses(unknown).tolist(), strict=True)
            self.update((string, code) for string, code in guesses if self.string(code) == string)
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))

    def find(self, string: str) -> int | None:
        if (code := self.get(string)) is not None:
            return code
        code = self._place(string)
        return code if code < self.sorted and self.string(code) == string else None

    def string(self, code: int) -> str:
        if code >= self.sorted:
            return self._later[code - self.sorted]
        return str(self._text[self._starts[code] : self._starts[code + 1] - 1], "utf-8")

    def numbers_in(self, known: Mapping[str, int], codes: np.ndarray) -> np.ndarray:
        """Each string is looked up once, since every search asks about much the same ones."""
        if (kept := self._numbers)[0] is not known or len(kept[1]) < self.size:
            kept = self._numbers = known, np.full(2 * self.size, _UNKNOWN, np.int32)
        numbers = kept[1]
        for code in set(codes[numbers.take(codes) == _UNKNOWN].tolist()):
            numbers[code] = known.get(self.string(code), -1)
        return numbers.take(codes)

    def codes_from(self, start: str) -> np.ndarray:
        """Of the strings that begin so."""
        later = [n for n, s in enumerate(self._later[:], self.sorted) if s.startswith(start)]
        return np.concatenate([np.arange(*self._span(start)), np.array(later, int)])

    def strings_from(self, start: str) -> list[str]:
        first, last = (self._starts[code] for code in self._span(start))
        later = (string for string in self._later[:] if string.startswith(start))
        return [*chain(str(self._text[first:last], "utf-8").split("\0")[:-1], later)]

    def _span(self, start: str) -> tuple[int, int]:
        return self._place(start), self._place(f"{start}\U0010ffff")

    def _place(self, string: str) -> int:
        return bisect_left(range(self.sorted), string, key=self.string)

    def _guesses(self, strings: Sequence[str]) -> np.ndarray:
        """Bisect for all at once, by their first bytes. One by one, it is several times as slow."""
        text, starts = np.asarray(self._text), np.asarray(self._starts)
        wanted = np.array([string.encode() for string in strings], f"S{_COMPARED_BYTES}")
        places = np.zeros(len(strings), int)
        for bit in reversed(range(self.sorted.bit_length())):
            further = np.minimum(places + (1 << bit), self.sorted - 1)
            # What follows a string's zero byte cannot make it sort lower.
            read = text.take(starts[further - 1, None] + np.arange(_COMPARED_BYTES), mode="clip")
            places = np.where(read.view(wanted.dtype)[:, 0] < wanted, further, places)
        return places


def where(mask: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    """`array[mask]` for each, several times as fast when the mask has no pattern."""
    places = mask.nonzero()[0]
    return [array.take(places) for array in arrays]


def is_among(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if len(wanted) > _FEW:
        return np.isin(values, wanted)
    found = np.zeros(len(values), bool)
    for value in wanted.tolist():
        found |= values == value
    return found


def mask_of(size: int, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def distinct(size: int, rows: np.ndarray) -> np.ndarray:
    """For numbers below `size`."""
    is_many = len(rows) > size // _SORTED_ONE_IN
    return np.flatnonzero(mask_of(size, rows)) if is_many else sorted_set(rows)
