"""Conditions and orders in OpenSearch's query language. Users' text is only ever a term."""

import math
from collections import defaultdict
from typing import Any

from soundsearch.engines import schema
from soundsearch.engines.conditions import (
    EVERYTHING,
    All,
    Among,
    AnyOf,
    Condition,
    Flag,
    Has,
    Labels,
    Not,
    Order,
    Phrase,
    Points,
    Prefix,
    Range,
    Scored,
)
from soundsearch.engines.opensearch.mapping import LABEL

Query = dict[str, Any]

_MOST_TERMS = 65_536
_SORT = """
double total = 0;
for (part in params.points) {
    double times = part.times == null ? 1 : doc[part.times].empty ? 0 : doc[part.times].value;
    total += part.weight * times * (part.base == 0 ? 1 : (long) _score / part.unit % part.base);
}
for (scores in params.scored) {
    total += scores.getOrDefault(Long.toString(doc['id'].value), 0);
}
return total;
"""


def items(condition: Condition) -> Query:
    """The index also has one document that is no item: its place in the log."""
    return {"bool": {"filter": [{"exists": {"field": schema.ID}}, query(condition)]}}


def query(condition: Condition) -> Query:
    match condition:
        case Has(field, values):
            return {"terms": {field: values}}
        case Phrase(field, values):
            terms = [{"span_term": {field: value}} for value in values]
            return {"span_near": {"clauses": terms, "slop": 0, "in_order": True}}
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
            return _either(list(map(query, parts)))
    assert isinstance(condition, All)
    return {"bool": {"filter": list(map(query, condition.parts))}}


def sorted_search(condition: Condition, order: Order) -> Query:
    """A hit has one score, and an order has several keys whose conditions need the text.

    So each set of like conditions counts its matches in one digit of the score, and a script for
    each key reads those digits back.
    """
    unit, counted, sorts = 1, [], []
    for key in order:
        alike = defaultdict(list)
        for part in (part for part in key if isinstance(part, Points)):
            alike[part.weight, part.times, part.when == EVERYTHING].append(part.when)
        points = []
        for (weight, times, is_always), conditions in alike.items():
            base = 0 if is_always else len(conditions) + 1
            total = weight * (len(conditions) if is_always else 1)
            points.append({"weight": total, "times": times, "unit": unit, "base": base})
            if base:
                counted += [
                    {"constant_score": {"filter": query(c), "boost": unit}} for c in conditions
                ]
                unit *= base
        scored = [
            dict(zip(map(str, part.ids.tolist()), part.scores.tolist(), strict=True))
            for part in key
            if isinstance(part, Scored)
        ]
        script = {"source": _SORT, "params": {"points": points, "scored": scored}}
        sorts.append({"_script": {"type": "number", "order": "desc", "script": script}})
    assert unit <= 2**24, "The score is a 32-bit float."
    return {
        "query": {"bool": {"filter": items(condition), "should": counted}},
        # The id leaves no ties. Scores are only computed if the sort names them.
        "sort": [*sorts, {schema.ID: "desc"}, "_score"],
    }


def _either(queries: list[Query]) -> Query:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}
