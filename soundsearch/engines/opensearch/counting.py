"""Counts and facets as OpenSearch's aggregations."""

import re
from collections.abc import Sequence

from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Bucket, Buckets, Facet, commonest
from soundsearch.engines.conditions import EVERYTHING, Flag, Labels
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.queries import Json, query

# An answer may have 65,535 buckets, and a count must be exact only for a few thousand matches.
_EXACT_BUCKETS = 3000


def aggregations(facets: Sequence[Facet], group: str | None, *, exact: bool) -> Json:
    everything = {"filter": query(EVERYTHING)}
    splits: dict[str, tuple[Json, str | None]] = {"ungrouped": (everything, None)}
    splits |= {"total": (everything, group)} if group else {}
    splits |= {str(number): (_split(facet), facet.group) for number, facet in enumerate(facets)}
    return {name: split | {"aggs": _measures(own, exact)} for name, (split, own) in splits.items()}


def read(answer: Json, facets: Sequence[Facet], *, exact: bool) -> Buckets:
    found = {}
    for number, facet in enumerate(facets):
        buckets = answer[str(number)]["buckets"]
        by_name = buckets if isinstance(buckets, dict) else {each["key"]: each for each in buckets}
        values = {name: _bucket(each) for name, each in by_name.items() if each["doc_count"]}
        found[facet] = values if facet.field == schema.LABEL else commonest(values, facet.size)
    ungrouped = answer["ungrouped"]
    is_grouped = "total" in answer or any(facet.group for facet in facets)
    is_exact = exact or not (is_grouped or ungrouped["crowded"]["doc_count"])
    total = _bucket(answer.get("total") or ungrouped)
    return Buckets(total, _bucket(ungrouped).count, found, is_exact)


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
    return found | {"witness": {"min": {"field": schema.ENTRY}}}


def _bucket(found: Json) -> Bucket:
    alone, groups = found.get("alone", found), found.get("groups", {"value": 0})
    crowded, most = alone["crowded"], schema.RESULTS_A_RECORDING
    if "buckets" in (recordings := crowded["recordings"]):
        unlisted = sum(each["doc_count"] - most for each in recordings["buckets"])
    else:
        unlisted = max(crowded["doc_count"] - most * recordings["value"], 0)
    grouped = groups["value"] if "value" in groups else len(groups["buckets"])
    return Bucket(grouped + alone["doc_count"] - unlisted, int(found["witness"]["value"] or 0))
