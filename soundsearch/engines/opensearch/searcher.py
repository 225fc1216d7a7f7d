"""Count and sort the matches in the cluster."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Bucket, Ranked, Searcher
from soundsearch.engines.conditions import Condition, Flag, Labels, Order, Prefix, Scored, all_of
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.client import cluster
from soundsearch.engines.opensearch.queries import items, query, sorted_search

# An answer may have 65,535 buckets. A count is only asked to be exact for a few thousand sounds.
_EXACT_BUCKETS = 2000
_NEAR_WORDS = 30
_ONLY_COLUMNS = {"_source": False, "stored_fields": "_none_"}


class ClusterSearcher(Searcher):
    def __init__(self, index: str) -> None:
        self._search = partial(cluster().search, index)

    def sounds(self, condition: Condition, limit: int) -> np.ndarray | None:
        aggs = {"sounds": {"terms": {"field": schema.SOUND, "size": limit + 1}}}
        # The first matches alone mostly show that there are too many.
        for cut in ({"terminate_after": 4 * limit + 4}, {}):
            answer = self._search(query=items(condition), aggs=aggs, **cut)
            if len(found := answer["aggregations"]["sounds"]["buckets"]) > limit:
                return None
            if not answer.get("terminated_early"):
                break
        return np.array([bucket["key"] for bucket in found], np.int64)

    def count(self, condition: Condition, sample: int, group: str | None = None) -> Bucket:
        aggs = {"all": {"filter": {"match_all": {}}, "aggs": _measures(sample)}}
        if group:
            alone = {"bool": {"must_not": {"exists": {"field": group}}}}
            aggs["alone"] = {"filter": alone, "aggs": _measures(min(sample, 1))}
            aggs["groups"] = (
                {"cardinality": {"field": group}}
                if sample
                else {"terms": {"field": group, "size": 10 * _EXACT_BUCKETS}}
            )
        found = self._aggregate(condition, aggs)
        bucket = _bucket(found["all"])
        if not group:
            return bucket
        groups = found["groups"]["value"] if sample else len(found["groups"]["buckets"])
        return Bucket(groups + _bucket(found["alone"]).count, bucket.sample)

    def classes(self, condition: Condition, sample: int) -> dict[str, Bucket]:
        filters = {name: query(Labels(labels_in(name))) for name in CLASS_NAMES}
        aggs = {"classes": {"filters": {"filters": filters}, "aggs": _measures(sample)}}
        found = self._aggregate(condition, aggs)["classes"]["buckets"]
        return {name: _bucket(found[name]) for name in filters if found[name]["doc_count"]}

    def buckets(
        self, condition: Condition, field: str, size: int, sample: int, also: Sequence[str] = ()
    ) -> dict[str, Bucket]:
        # The cluster picks by its own counts, in which a recording may count many times.
        wanted = {"common": {"size": 2 * size}, "named": {"size": len(also), "include": also}}
        found = self._values(condition, field, sample, wanted)
        return _commonest(found.get("common", {}), size) | found.get("named", {})

    def top(
        self, condition: Condition, order: Order, count: int, group: str | None = None
    ) -> Ranked:
        body = sorted_search(condition, order) | _ONLY_COLUMNS
        body["docvalue_fields"] = [schema.ENTRY, schema.SOUND, *filter(None, [group])]
        hits: list[dict[str, Any]] = []
        while size := min(count - len(hits), mapping.WINDOW):
            hits += (page := self._search(size=size, **body)["hits"]["hits"])
            if len(page) < size:
                break
            body["search_after"] = page[-1]["sort"]
        ids = np.array([hit["sort"][-2] for hit in hits], np.int64)
        codes = {None: -1}
        entries, sounds, groups = (
            [hit["fields"].get(name, [None])[0] for hit in hits]
            for name in (schema.ENTRY, schema.SOUND, group)
        )
        return Ranked(
            Scored(ids, np.array([hit["sort"][0] for hit in hits], float)),
            np.array(entries, np.int64),
            np.array(sounds, np.int64),
            np.array([codes.setdefault(value, len(codes)) for value in groups], int),
        )

    def completions(
        self, condition: Condition, start: str, size: int, sample: int
    ) -> dict[str, Bucket]:
        # Lucene's patterns have other special signs than Python's, and any sign may be escaped.
        wanted = {"words": {"size": size, "include": re.sub(r"(\W)", r"\\\1", start) + ".*"}}
        begun = all_of(condition, Prefix(schema.WORDS, start))
        return _commonest(self._values(begun, schema.WORDS, sample, wanted)["words"], size)

    def near_words(self, word: str, edits: int) -> list[str]:
        term = {"field": schema.WORDS, "analyzer": "keyword", "suggest_mode": "always"}
        limits = {"max_edits": edits, "prefix_length": 0, "min_word_length": 1, "size": _NEAR_WORDS}
        suggest = {"near": {"text": word, "term": term | limits | {"max_term_freq": 1e9}}}
        answers = self._search(suggest=suggest)["suggest"]["near"]
        near = [(o["text"], o["freq"]) for answer in answers for o in answer["options"]]
        return [text for *_, text in sorted((OSA.distance(word, t), -n, t) for t, n in near)]

    def _values(
        self, condition: Condition, field: str, sample: int, wanted: dict[str, Any]
    ) -> dict[str, dict[str, Bucket]]:
        aggs = {
            name: {"terms": {"field": field, **terms}, "aggs": _measures(sample)}
            for name, terms in wanted.items()
            if terms["size"]
        }
        found = self._aggregate(condition, aggs) if aggs else {}
        return {name: {b["key"]: _bucket(b) for b in found[name]["buckets"]} for name in aggs}

    def _aggregate(self, condition: Condition, aggs: dict[str, Any]) -> dict[str, Any]:
        return self._search(query=items(condition), aggs=aggs)["aggregations"]


def _measures(sample: int) -> dict[str, Any]:
    """With no sample, the count must be exact. Otherwise the recordings are only estimated."""
    crowded = {"filter": query(Flag(mapping.CROWDED))}
    if not sample:
        many = {"min_doc_count": schema.RESULTS_A_RECORDING + 1, "size": _EXACT_BUCKETS}
        return {"crowded": crowded | {"aggs": {"each": {"terms": {"field": schema.ENTRY, **many}}}}}
    drawn = {"size": min(sample, mapping.WINDOW), "sort": mapping.SHUFFLE, **_ONLY_COLUMNS}
    return {
        "crowded": crowded | {"aggs": {"recordings": {"cardinality": {"field": schema.ENTRY}}}},
        "sample": {"top_hits": drawn | {"docvalue_fields": [schema.SOUND]}},
    }


def _bucket(found: dict[str, Any]) -> Bucket:
    crowded, most = found["crowded"], schema.RESULTS_A_RECORDING
    if "sample" not in found:
        surplus = sum(each["doc_count"] - most for each in crowded["each"]["buckets"])
        return Bucket(found["doc_count"] - surplus, np.zeros(0, np.int64))
    surplus = max(crowded["doc_count"] - most * crowded["recordings"]["value"], 0)
    sounds = [hit["fields"][schema.SOUND][0] for hit in found["sample"]["hits"]["hits"]]
    return Bucket(found["doc_count"] - surplus, np.array(sounds, np.int64))


def _commonest(buckets: dict[str, Bucket], size: int) -> dict[str, Bucket]:
    return dict(sorted(buckets.items(), key=lambda item: (-item[1].count, item[0]))[:size])
