"""Count and sort the matches in the cluster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import documents, schema
from soundsearch.engines.base import COUNTED, Bucket, Ranked, Records, Searcher
from soundsearch.engines.conditions import (
    NOTHING,
    All,
    Condition,
    Flag,
    Labels,
    Order,
    Prefix,
    Scored,
    all_of,
)
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.client import cluster
from soundsearch.engines.opensearch.queries import Query, items, query
from soundsearch.engines.opensearch.sorting import Sorting

# An answer may have 65,535 buckets. A count is only asked to be exact for a few thousand sounds.
_EXACT_BUCKETS = 2000
_SURVEYED = 200
_NEAR_WORDS = 30


@dataclass(frozen=True)
class _Survey:
    count: int
    sounds: np.ndarray
    """The first of the matches' sounds, in shuffled order."""
    is_complete: bool


class ClusterSearcher(Searcher):
    def __init__(self, index: str) -> None:
        self._search = partial(cluster().search, index)
        self._sorted = partial(cluster().sort_values, index)
        self._surveys: dict[Condition, _Survey] = {}

    def sounds(self, condition: Condition, limit: int) -> np.ndarray | None:
        found = self._survey(condition, limit + 1).sounds
        return None if len(found) > limit else found

    def has_more(self, condition: Condition, count: int) -> bool:
        answer = self._search(query=items(condition), track_total_hits=count + 1)
        return answer["hits"]["total"]["value"] > count

    def count(self, condition: Condition, sample: int, group: str | None = None) -> Bucket:
        survey = self._survey(condition, sample) if sample else None
        if survey and not group:
            return Bucket(survey.count, survey.sounds[:sample])
        ungrouped = {"bool": {"must_not": [{"exists": {"field": group}}] if group else []}}
        aggs = {"alone": {"filter": ungrouped, "aggs": _crowding(exact=not sample)}}
        if group:
            aggs["groups"] = (
                {"cardinality": {"field": group}}
                if sample
                else {"terms": {"field": group, "size": 10 * _EXACT_BUCKETS}}
            )
        found = self._search(query=items(condition), aggs=aggs)["aggregations"]
        groups = found.get("groups", {"value": 0})
        count = groups["value"] if "value" in groups else len(groups["buckets"])
        sounds = survey.sounds[:sample] if survey else mapping.sounds_of([])
        return Bucket(count + _count(found["alone"]), sounds)

    def classes(self, condition: Condition, sample: int) -> dict[str, Bucket]:
        filters = {name: query(Labels(labels_in(name))) for name in CLASS_NAMES}
        return self._buckets(condition, {"filters": {"filters": filters}}, sample)

    def buckets(
        self, condition: Condition, field: str, size: int, sample: int, also: Sequence[str] = ()
    ) -> dict[str, Bucket]:
        # The cluster picks by its own counts, in which a recording may count many times.
        common = {"terms": {"field": field, "size": 2 * size}}
        found = _commonest(self._buckets(condition, common, sample), size) if size else {}
        # A value that is asked for by name may be too rare to show in a sample.
        named = {"terms": {"field": field, "size": len(also), "include": also}}
        return found | (self._buckets(condition, named, sample, of_all=True) if also else {})

    def top(
        self, condition: Condition, order: Order, count: int, group: str | None = None
    ) -> Ranked:
        sorting = Sorting(order)
        # The id leaves no ties. The rest only carry their values, more cheaply than fields would,
        # and scripts are only given a score if the sort names it.
        carried = [schema.ENTRY, schema.SOUND, group or schema.ID, "_score"]
        sorts = [*sorting.sorts, {schema.ID: "desc"}, *carried]
        body: dict[str, Any] = {"query": sorting.query(condition), "sort": sorts}
        rows: list[list[Any]] = []
        while (size := min(count - len(rows), mapping.WINDOW)) and not _is_nothing(condition):
            rows += (page := self._sorted(size=size, **body))
            if len(page) < size:
                break
            body["search_after"] = page[-1]
        codes: dict[str | None, int] = {None: -1}
        groups = [codes.setdefault(row[-2] if group else None, len(codes)) for row in rows]
        ids, entries, sounds = np.array([row[-5:-2] for row in rows], np.int64).reshape(-1, 3).T
        scores = sorting.first_key(np.array([row[0] for row in rows], float))
        return Ranked(Scored(ids, scores), entries, sounds, np.array(groups, int))

    def records(self, items: Ranked) -> Records:
        """From the database, which gives a few thousand rows far sooner than the cluster does."""
        return documents.records_of(items)

    def completions(
        self, condition: Condition, start: str, size: int, sample: int
    ) -> dict[str, Bucket]:
        # Lucene's patterns have other special signs than Python's, and any sign may be escaped.
        pattern = re.sub(r"(\W)", r"\\\1", start) + ".*"
        words = {"terms": {"field": schema.WORDS, "size": size, "include": pattern}}
        begun = all_of(condition, Prefix(schema.WORDS, start))
        return _commonest(self._buckets(begun, words, sample), size)

    def near_words(self, word: str, edits: int) -> list[str]:
        term = {"field": schema.WORDS, "analyzer": "keyword", "suggest_mode": "always"}
        limits = {"max_edits": edits, "prefix_length": 0, "min_word_length": 1, "size": _NEAR_WORDS}
        suggest = {"near": {"text": word, "term": term | limits | {"max_term_freq": 1e9}}}
        answers = self._search(suggest=suggest)["suggest"]["near"]
        near = [(o["text"], o["freq"]) for answer in answers for o in answer["options"]]
        return [text for *_, text in sorted((OSA.distance(word, t), -n, t) for t, n in near)]

    def _survey(self, condition: Condition, size: int = 0) -> _Survey:
        """With at least `size` sounds, if there are so many. One search asks much of each set."""
        known = self._surveys.get(condition)
        if known and (known.is_complete or len(known.sounds) >= size):
            return known
        size = max(size, _SURVEYED)
        source = {"sound": {"terms": {"field": mapping.SHUFFLE}}}
        aggs = {"sounds": {"composite": {"size": size, "sources": [source]}}}
        answer = self._search(
            query=items(condition), aggs=aggs | _crowding(exact=False), track_total_hits=True
        )
        sounds = answer["aggregations"]["sounds"]["buckets"]
        if is_complete := len(sounds) < size:
            count = sum(min(each["doc_count"], schema.RESULTS_A_RECORDING) for each in sounds)
        else:
            count = _count(answer["aggregations"] | {"doc_count": answer["hits"]["total"]["value"]})
        numbers = mapping.sounds_of([each["key"]["sound"] for each in sounds])
        self._surveys[condition] = _Survey(count, numbers, is_complete)
        return self._surveys[condition]

    def _buckets(
        self, condition: Condition, split: dict[str, Any], sample: int, *, of_all: bool = False
    ) -> dict[str, Bucket]:
        """Without a sample, the counts are exact. With one, many are only counted in part."""
        measures, scale = _crowding(exact=not sample), 1.0
        if sample:
            first = {"field": mapping.SHUFFLE, "size": sample, "order": {"_key": "asc"}}
            measures["sample"] = {"terms": first}
        if sample and not of_all and (count := self._survey(condition).count) > 2 * COUNTED:
            scale = count / COUNTED
        aggs = {"values": split | {"aggs": measures}}
        answer = self._search(query=_part(condition, scale), aggs=aggs)
        found = answer["aggregations"]["values"]["buckets"]
        by_name = found if isinstance(found, dict) else {each["key"]: each for each in found}
        return {
            name: Bucket(round(scale * _count(each)), _sample(each))
            for name, each in by_name.items()
            if each["doc_count"]
        }


def _part(condition: Condition, scale: float) -> Query:
    """The matches among one sound in `scale`."""
    if scale == 1:
        return items(condition)
    part = {"range": {mapping.SHUFFLE: {"lt": int(2**64 / scale) - 2**63}}}
    return {"bool": {"filter": [items(condition), part]}}


def _crowding(*, exact: bool) -> dict[str, Any]:
    """What `_count` needs to leave out the items of a recording that a list would not show."""
    many = {"min_doc_count": schema.RESULTS_A_RECORDING + 1, "size": _EXACT_BUCKETS}
    recordings = (
        {"terms": {"field": schema.ENTRY, **many}}
        if exact
        else {"cardinality": {"field": schema.ENTRY}}
    )
    return {"crowded": {"filter": query(Flag(mapping.CROWDED)), "aggs": {"of": recordings}}}


def _count(found: dict[str, Any]) -> int:
    crowded, most = found["crowded"], schema.RESULTS_A_RECORDING
    if "buckets" in (recordings := crowded["of"]):
        return found["doc_count"] - sum(each["doc_count"] - most for each in recordings["buckets"])
    return found["doc_count"] - max(crowded["doc_count"] - most * recordings["value"], 0)


def _sample(found: dict[str, Any]) -> np.ndarray:
    return mapping.sounds_of([each["key"] for each in found.get("sample", {}).get("buckets", ())])


def _is_nothing(condition: Condition) -> bool:
    return condition == NOTHING or (isinstance(condition, All) and NOTHING in condition.parts)


def _commonest(buckets: dict[str, Bucket], size: int) -> dict[str, Bucket]:
    return dict(sorted(buckets.items(), key=lambda item: (-item[1].count, item[0]))[:size])
