"""Ask the cluster. Questions wait until one is needed, and then go together in one request."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from soundsearch.engines import documents, schema
from soundsearch.engines.base import Bucket, Buckets, Facet, Pending, Ranked, Records, Searcher
from soundsearch.engines.conditions import IS_WHOLE, Condition, Order, Prefix, Scored, all_of
from soundsearch.engines.opensearch import counting, mapping
from soundsearch.engines.opensearch.client import cluster
from soundsearch.engines.opensearch.queries import Json, items
from soundsearch.engines.opensearch.sorting import Sorting

_NEAR_WORDS, _WORDS = 50, 2000


class ClusterSearcher(Searcher):
    def __init__(self, index: str) -> None:
        self._index = index
        self._bodies: list[Json] = []
        self._answers: list[Json] = []

    def top(
        self,
        condition: Condition,
        order: Order,
        count: int,
        group: str | None = None,
        marks: Sequence[Condition] = (),
    ) -> Pending[Ranked]:
        sorting = Sorting(order)
        # The id leaves no ties. The later sorts only carry their values, more cheaply than fields
        # would, and a script is given the score only if a sort names it.
        sorts = [*sorting.sorts, {schema.ID: "desc"}, schema.ENTRY, group or schema.ID, "_score"]
        body = {"query": sorting.query(condition, marks), "sort": sorts, "stored_fields": "_none_"}
        first = self._ask(size=min(count, mapping.WINDOW), **body)

        def result() -> Ranked:
            hits = last = _hits(first.result())
            while len(last) == mapping.WINDOW and (size := min(count - len(hits), len(last))):
                last = _hits(self._ask(size=size, search_after=last[-1]["sort"], **body).result())
                hits = hits + last
            rows = [hit["sort"] for hit in hits]
            ids, entries = np.array([row[-4:-2] for row in rows], np.int64).reshape(-1, 2).T
            scores = sorting.first_key(np.array([row[0] for row in rows], float))
            groups = np.array([(group and row[-2]) or "" for row in rows], str)
            marked = np.zeros((len(hits), len(marks)), bool)
            for row, hit in enumerate(hits if marks else ()):
                marked[row, list(map(int, hit.get("matched_queries", ())))] = True
            return Ranked(Scored(ids, scores), entries, groups, marked)

        return Pending(result)

    def count(
        self,
        condition: Condition,
        facets: Sequence[Facet] = (),
        group: str | None = None,
        *,
        exact: bool = False,
    ) -> Pending[Buckets]:
        answer = self._ask(**counting.request(condition, facets, group, exact))
        return Pending(lambda: counting.read(answer.result(), facets, exact))

    def frequency(self, condition: Condition) -> Pending[Bucket]:
        first = {"size": 1, "sort": ["_doc", schema.ENTRY], "stored_fields": "_none_"}
        answer = self._ask(query=items(all_of(condition, IS_WHOLE)), track_total_hits=True, **first)

        def result() -> Bucket:
            witnesses = (hit["sort"][1] for hit in _hits(answer.result()))
            return Bucket(answer.result()["hits"]["total"]["value"], next(witnesses, 0))

        return Pending(result)

    def size(self, condition: Condition, limit: int) -> Pending[int]:
        answer = self._ask(query=items(condition), track_total_hits=limit)
        return Pending(lambda: answer.result()["hits"]["total"]["value"])

    def entries(self, condition: Condition, limit: int) -> Pending[np.ndarray]:
        sources = [{"id": {"terms": {"field": schema.ENTRY}}}]
        aggs = {"keys": {"composite": {"size": limit + 1, "sources": sources}}}
        body = {"query": items(condition), "aggs": aggs}
        # The first matches mostly show that there are too many, which saves reading the rest.
        first = self._ask(terminate_after=4 * (limit + 1), **body)

        def result() -> np.ndarray:
            answer = first.result()
            if answer.get("terminated_early") and len(_keys(answer)) <= limit:
                answer = self._ask(**body).result()
            return np.array([key["id"] for key in _keys(answer)], np.int64)

        return Pending(result)

    def records(self, items: Ranked) -> Records:
        """The database gives a few thousand rows far sooner than the cluster does."""
        return documents.records_of(items)

    def words_from(self, start: str) -> Pending[list[str]]:
        terms = {"field": schema.WORDS, "size": _WORDS, "include": counting.starting(start)}
        answer = self._ask(
            query=items(Prefix(schema.WORDS, start)), aggs={"keys": {"terms": terms}}
        )
        return Pending(lambda: _keys(answer.result()))

    def near_words(self, word: str, edits: int) -> list[str]:
        term = {"field": schema.WORDS, "analyzer": "keyword", "suggest_mode": "always"}
        limits = {"max_edits": edits, "prefix_length": 0, "min_word_length": 1, "size": _NEAR_WORDS}
        suggest = {"near": {"text": word, "term": term | limits | {"max_term_freq": 1e9}}}
        answers = self._ask(suggest=suggest).result()["suggest"]["near"]
        return [option["text"] for answer in answers for option in answer["options"]]

    def _ask(self, **body: Any) -> Pending[Json]:
        self._bodies.append(body)
        number = len(self._bodies) - 1

        def result() -> Json:
            if number >= len(self._answers):
                self._answers += cluster().search(self._index, self._bodies[len(self._answers) :])
            return self._answers[number]

        return Pending(result)


def _hits(answer: Json) -> list[Json]:
    return answer.get("hits", {}).get("hits", [])


def _keys(answer: Json) -> list[Any]:
    return [bucket["key"] for bucket in answer["aggregations"]["keys"]["buckets"]]
