"""Counts and facets as OpenSearch's aggregations."""

import re
from collections.abc import Sequence

from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import RARE_CLASS, SAMPLE, Bucket, Buckets, Facet, commonest
from soundsearch.engines.conditions import EVERYTHING, Condition, Flag, Labels
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.queries import Json, items, query

# An answer may have 65,535 buckets, and a count must be exact only for a few thousand matches.
_EXACT_BUCKETS = 3000
_WITNESS = {"witness": {"min": {"field": schema.ENTRY}}}


def request(condition: Condition, facets: Sequence[Facet], group: str | None, exact: bool) -> Json:
    """Unless `exact`, it counts a sample of the recordings, or estimates the number of groups."""
    is_grouped = bool(group) or any(facet.group for facet in facets)
    everything = {"filter": query(EVERYTHING)}
    splits: dict[str, tuple[Json, str | None]] = {"ungrouped": (everything, None)}
    splits |= {"total": (everything, group)} if group else {}
    splits |= {str(number): (_split(facet), facet.group) for number, facet in enumerate(facets)}
    aggs = {
        name: split | {"aggs": _measures(own, exact or not is_grouped)}
        for name, (split, own) in splits.items()
    }
    if exact or is_grouped:
        return {"query": items(condition), "aggs": aggs}
    aggs = {"sample": {"sampler": {"shard_size": SAMPLE}, "aggs": aggs}}
    if any(facet.field == schema.LABEL for facet in facets):
        aggs["labels"] = {"terms": {"field": schema.LABEL, "size": 99}, "aggs": _WITNESS}
    # The items of one recording get the same random score, so a sample has all of them or none.
    shuffled = {"query": items(condition), "random_score": {"seed": 0, "field": schema.ENTRY}}
    scored = {"function_score": shuffled | {"boost_mode": "replace"}}
    return {"query": scored, "aggs": aggs, "track_total_hits": True}


def read(answer: Json, facets: Sequence[Facet], exact: bool) -> Buckets:
    aggs, scale = answer["aggregations"], 1.0
    if sample := aggs.get("sample"):
        scale = max(answer["hits"]["total"]["value"] / max(sample["doc_count"], 1), 1)
    counted, found = sample or aggs, {}
    for number, facet in enumerate(facets):
        buckets = counted[str(number)]["buckets"]
        if facet.field == schema.LABEL:
            values = {name: _bucket(each, scale) for name, each in buckets.items()}
            if scale > 1:
                rare = (name for name, each in buckets.items() if each["doc_count"] < RARE_CLASS)
                values |= {name: _in_full(name, aggs["labels"]["buckets"]) for name in rare}
            found[facet] = {name: bucket for name, bucket in values.items() if bucket.count}
        else:
            found[facet] = commonest({b["key"]: _bucket(b, scale) for b in buckets}, facet.size)
    ungrouped = _bucket(counted["ungrouped"], scale)
    total = _bucket(counted["total"], scale) if "total" in counted else ungrouped
    return Buckets(total, ungrouped.count, found, exact or (bool(sample) and scale == 1))


def _in_full(name: str, labels: list[Json]) -> Bucket:
    """A class that is too rare for the sample. This takes every moment of a recording."""
    own = [each for each in labels if each["key"] in labels_in(name)]
    witness = int(own[0]["witness"]["value"]) if own else 0
    return Bucket(sum(each["doc_count"] for each in own), witness)


def starting(start: str) -> str:
    """Lucene's patterns have other special signs than Python's, and any sign may be escaped."""
    return re.sub(r"(\W)", r"\\\1", start) + ".*"


def _split(facet: Facet) -> Json:
    if facet.field == schema.LABEL:
        return {"filters": {"filters": {n: query(Labels(labels_in(n))) for n in CLASS_NAMES}}}
    # The cluster picks the values by its own counts, in which a recording may count many times.
    terms = {"field": facet.field, "size": 2 * facet.size}
    return {"terms": terms | ({"include": starting(facet.start)} if facet.start else {})}


def _measures(group: str | None, exact: bool) -> Json:
    """What `_bucket` needs to leave out the items that a list would not show."""

    def distinct(field: str, least: int = 1) -> Json:
        terms = {"field": field, "min_doc_count": least, "size": _EXACT_BUCKETS}
        return {"terms": terms} if exact else {"cardinality": {"field": field}}

    recordings = {"recordings": distinct(schema.ENTRY, schema.RESULTS_A_RECORDING + 1)}
    found = {"crowded": {"filter": query(Flag(mapping.CROWDED)), "aggs": recordings}}
    if group:
        alone = {"bool": {"must_not": {"exists": {"field": group}}}}
        found = {"alone": {"filter": alone, "aggs": found}, "groups": distinct(group)}
    return found | _WITNESS


def _bucket(found: Json, scale: float) -> Bucket:
    alone, groups = found.get("alone", found), found.get("groups", {"value": 0})
    crowded, most = alone["crowded"], schema.RESULTS_A_RECORDING
    if "buckets" in (recordings := crowded["recordings"]):
        unlisted = sum(each["doc_count"] - most for each in recordings["buckets"])
    else:
        unlisted = max(crowded["doc_count"] - most * recordings["value"], 0)
    grouped = groups["value"] if "value" in groups else len(groups["buckets"])
    count = round(scale * (grouped + alone["doc_count"] - unlisted))
    return Bucket(count, int(found["witness"]["value"] or 0))
