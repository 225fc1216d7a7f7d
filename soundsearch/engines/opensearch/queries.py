"""Conditions in OpenSearch's query language. Users' text is only ever a term."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
from soundsearch.engines.opensearch.mapping import ALL_TEXT, LABEL

Query = dict[str, Any]

_MOST_TERMS = 65_536


def items(condition: Condition) -> Query:
    """The index also has one document that is no item: its place in the log."""
    return {"bool": {"filter": [{"exists": {"field": schema.ID}}, query(condition)]}}


def query(condition: Condition) -> Query:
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
            return {"terms": {LABEL: labels}}
        case Among(field, ids):
            runs = (ids[n : n + _MOST_TERMS].tolist() for n in range(0, len(ids), _MOST_TERMS))
            return _either([{"terms": {field: run}} for run in runs])
        case Scored():
            return query(Among(schema.ID, condition.ids))
        case Not(part):
            return {"bool": {"must_not": query(part)}}
        case AnyOf(parts):
            return _either(list(map(query, _merged(parts))))
    assert isinstance(condition, All)
    return {"bool": {"filter": list(map(query, dict.fromkeys(condition.parts)))}}


def _merged(choices: Sequence[Condition]) -> list[Condition]:
    """The same terms in every text field become one condition."""
    given = set(choices)

    def widened(choice: Condition) -> Condition:
        if isinstance(choice, Has | Phrase) and choice.field in schema.TEXT:
            is_everywhere = all(replace(choice, field=name) in given for name in schema.TEXT)
            return replace(choice, field=ALL_TEXT) if is_everywhere else choice
        return choice

    return list(dict.fromkeys(map(widened, choices)))


def _either(queries: list[Query]) -> Query:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}
