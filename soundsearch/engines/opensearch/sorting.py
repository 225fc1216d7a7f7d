"""An order in OpenSearch's query language.

A hit has one score, and an order has several keys whose conditions need the text. So each set of
like conditions counts its matches in one digit of the score, and a script reads those digits back.
Scripts are slow, so the leading keys share the highest digits, and can often do without one.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from soundsearch.engines.conditions import (
    EVERYTHING,
    NOTHING,
    Condition,
    Flag,
    Key,
    Not,
    Order,
    Points,
    Scored,
    by,
)
from soundsearch.engines.opensearch.queries import Json, items, query

_HIGH_DIGITS = "(long) _score / (int) params.unit"
_SUM = """
double total = 0;
for (Map part : params.points) {
    int base = (int) part.base;
    double worth = base == 0 ? 1 : (long) _score / (int) part.unit % base;
    if (worth == 0 || part.flag != null && doc[part.flag].value != part.wanted) continue;
    if (part.times != null) {
        def values = doc[part.times];
        worth *= values.size() == 0 ? 0 : (double) values.value;
    }
    total += worth * (double) part.weight;
}
for (Map scores : params.scored) {
    total += (double) scores.getOrDefault(Long.toString(doc['id'].value), 0.0);
}
return total;
"""


class Sorting:
    def __init__(self, order: Order) -> None:
        self._clauses: list[Json] = []
        self._unit = 1
        keys = [tuple(p for p in k if isinstance(p, Scored) or p.when != NOTHING) for k in order]
        leading = list(takewhile(_is_whole_numbers, keys))
        self.sorts: list[Any] = list(map(self._sort, keys[len(leading) :]))
        low, self._first_unit = self._unit, 0
        for key in reversed(leading):
            self._first_unit = self._unit // low
            self._add_digit([(part.when, int(part.weight)) for part in key])  # type: ignore[union-attr]
        if leading:
            self.sorts.insert(0, _script(_HIGH_DIGITS, unit=low) if low > 1 else "_score")
        self._is_negated = bool(keys and not leading and keys[0] == by(_field_of(keys[0]), -1))
        assert self._unit <= 2**24, "The score is a 32-bit float."

    def query(self, condition: Condition, marks: Sequence[Condition]) -> Json:
        """A hit's `matched_queries` has the numbers of the marks that it meets."""
        named = [
            {"constant_score": {"filter": query(mark), "boost": 0, "_name": str(number)}}
            for number, mark in enumerate(marks)
        ]
        return {"bool": {"filter": items(condition), "should": [*self._clauses, *named]}}

    def first_key(self, values: np.ndarray) -> np.ndarray:
        """From the hits' first sort values."""
        if self._first_unit:
            return values // self._first_unit
        return -values if self._is_negated else values

    def _sort(self, key: Key) -> Json:
        if field := _field_of(key):
            return {field: {"order": "desc" if key == by(field) else "asc", "missing": 0}}
        alike = defaultdict(list)
        points: list[dict[str, Any]] = []
        for part in (part for part in key if isinstance(part, Points)):
            known = {"weight": float(part.weight), "times": part.times, "base": 0}
            match part.when:
                case Flag(name) | Not(Flag(name)):
                    points.append(known | {"flag": name, "wanted": isinstance(part.when, Flag)})
                case when if when == EVERYTHING:
                    points.append(known)
                case when:
                    alike[float(part.weight), part.times].append((when, 1))
        for (weight, times), conditions in alike.items():
            digit = {"unit": self._unit, "base": len(conditions) + 1}
            points.append({"weight": weight, "times": times, **digit})
            self._add_digit(conditions)
        scored = [
            dict(zip(map(str, part.ids.tolist()), part.scores.tolist(), strict=True))
            for part in key
            if isinstance(part, Scored)
        ]
        return _script(_SUM, points=points, scored=scored)

    def _add_digit(self, worths: Sequence[tuple[Condition, int]]) -> None:
        self._clauses += [
            {"constant_score": {"filter": query(when), "boost": worth * self._unit}}
            for when, worth in worths
        ]
        self._unit *= 1 + sum(worth for _, worth in worths)


def _is_whole_numbers(key: Key) -> bool:
    return all(
        isinstance(part, Points) and not part.times and part.weight in range(1, 10) for part in key
    )


def _field_of(key: Key) -> str:
    """If the key is only a field's value, or minus that."""
    field = key[0].times if len(key) == 1 and isinstance(key[0], Points) else None
    return field if field and key in (by(field), by(field, -1)) else ""


def _script(source: str, **parameters: Any) -> Json:
    script = {"source": source, "params": parameters}
    return {"_script": {"type": "number", "order": "desc", "script": script}}
