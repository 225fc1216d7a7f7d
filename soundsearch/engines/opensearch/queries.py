"""Conditions in OpenSearch's query language. Users' text is only ever a term."""

import base64
import math
from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from pyroaring import BitMap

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
)
from soundsearch.engines.opensearch.mapping import ALL_TEXT

Json = dict[str, Any]

_MOST_TERMS = 65_536


def items(condition: Condition) -> Json:
    """The index also has one document that is no item: its place in the log."""
    return {"bool": {"filter": [{"exists": {"field": schema.ID}}, query(condition)]}}


def query(condition: Condition) -> Json:
    match condition:
        case Has(field, [value]):
            return {"term": {field: value}}
        case Has(field, values):
            return {"terms": {field: values}}
        case Phrase(field, values):
            return {"match_phrase": {field: " ".join(values)}}
        case Prefix(field, start):
            return {"prefix": {field: start}}
        case Range(field, low, high):
            bounds = {n: x for n, x in (("gte", low), ("lte", high)) if math.isfinite(x)}
            if low == math.inf or high == -math.inf:
                return {"match_none": {}}
            return {"range": {field: bounds}} if bounds else {"exists": {"field": field}}
        case Flag(name):
            return {"term": {name: True}}
        case Labels(labels):
            return {"terms": {schema.LABEL: labels}}
        case Among() if condition.size:
            return {"terms": {schema.ENTRY: [_bitmap(condition)], "value_type": "bitmap"}}
        case Among():
            return {"match_none": {}}
        case Scored(ids):
            runs = (ids[n : n + _MOST_TERMS].tolist() for n in range(0, len(ids), _MOST_TERMS))
            return _either([{"terms": {schema.ID: run}} for run in runs])
        case Not(part):
            return {"bool": {"must_not": query(part)}}
        case AnyOf(parts):
            return _either(list(map(query, _merged(parts))))
    assert isinstance(condition, All)
    return {"bool": {"filter": list(map(query, dict.fromkeys(condition.parts)))}}


@lru_cache(maxsize=4)
def _bitmap(entries: Among) -> str:
    """A million visible sounds take 170 kB this way, and most searches send the same ones."""
    ids = array("I", np.flatnonzero(entries.mask).astype(np.uint32).tobytes())
    return base64.b64encode(BitMap(ids).serialize()).decode()


def _merged(choices: Sequence[Condition]) -> list[Condition]:
    """The same terms in every text field become one condition."""
    given = set(choices)

    def widened(choice: Condition) -> Condition:
        if isinstance(choice, Has | Phrase) and choice.field in schema.TEXT:
            is_everywhere = all(replace(choice, field=name) in given for name in schema.TEXT)
            return replace(choice, field=ALL_TEXT) if is_everywhere else choice
        return choice

    return list(dict.fromkeys(map(widened, choices)))


def _either(queries: list[Json]) -> Json:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}
