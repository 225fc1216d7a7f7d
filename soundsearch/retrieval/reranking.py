"""Reorder the hits of the host's own engine by what the sounds sound like."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.search.bm25 import TextScores
from classifier.search.scoring import LEAST_SIMILARITY
from classifier.taxonomy import labels_in
from soundsearch.engines import relevance
from soundsearch.engines.base import Ranked, VectorQuery
from soundsearch.engines.conditions import (
    IS_LIKELY,
    IS_MOMENT,
    IS_WHOLE,
    Among,
    Labels,
    Not,
    all_of,
)
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Scoring
from soundsearch.models import sound_key
from soundsearch.models.categories import current_tree
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH, MAX_RESULTS
from soundsearch.retrieval.descriptions import categories_named, describe, is_by_class
from soundsearch.retrieval.errors import SearchError, SearchUnavailable
from soundsearch.retrieval.filters import entries_of
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.planning import BY_PROBABILITY
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import anonymous_request

# Every hit has matched, so the engine's scores are spread over the range of a match's BM25.
_LEAST_RELEVANCE, _MOST_RELEVANCE = 0.4, 0.8
_LAST = -100


def rerank(hits: Iterable[Any], query: str, *, request: HttpRequest | None = None) -> list[Any]:
    """Each hit once, as it was given: an id or a sound, or a pair of that and the engine's score.

    Nothing is dropped, so the host's engine decides who sees what. Where the app cannot tell, as
    while its index is built, the order stays.
    """
    by_key: dict[Any, Any] = {}
    for hit in hits:
        sound = hit[0] if _is_pair(hit) else hit
        if (key := sound_key(str(getattr(sound, "pk", sound)))) is None:
            raise SearchError("hits", _("Some of these are not ids of sounds."))
        by_key.setdefault(key, hit)
        if len(by_key) > MAX_RESULTS:
            raise SearchError("hits", _("Give at most %d ids.") % MAX_RESULTS)
    given = list(by_key.values())
    with suppress(SearchUnavailable), searching(request or anonymous_request()) as index:
        if given:
            known = entries_of(by_key)
            entries = np.array([known.get(key, 0) for key in by_key], np.int64)
            words = Words.of(parse(query[:MAX_QUERY_LENGTH])).with_compounds(index.items).result()
            scores = _scores(index, words, entries, _engine_scores(given))
            return [given[place] for place in np.argsort(-scores, kind="stable")]
    return given


def _is_pair(hit: Any) -> bool:
    return isinstance(hit, tuple | list)


def _engine_scores(hits: list[Any]) -> np.ndarray:
    """From 1 for the engine's best hit towards 0, by their scores or else by their places."""
    if all(map(_is_pair, hits)) and np.ptp(scores := np.array([h[1] for h in hits], float)) > 0:
        return (scores - scores.min()) / np.ptp(scores)
    return 1 - np.arange(len(hits)) / len(hits)


def _scores(index: Index, words: Words, entries: np.ndarray, given: np.ndarray) -> np.ndarray:
    """A hit gets the best score of its sound and its moments. Excluded ones come last."""
    description, order = describe(words), entries.argsort()
    how = Scoring(Among.of(entries), categories=categories_named(description, current_tree()))
    wholes = index.top(all_of(how.among, IS_WHOLE), (), len(entries))

    def places(ranked: Ranked) -> np.ndarray:
        return order[entries.searchsorted(ranked.entries, sorter=order)]

    # What the app cannot judge comes after the rest, in the engine's order.
    scores, allowed = given + _LAST / 2, None
    if is_by_class(words):
        wanted = all_of(how.among, Labels(labels_in(words.query.heard or "")), IS_LIKELY)
        members = index.top(wanted, BY_PROBABILITY, MAX_RESULTS).result()
        np.maximum.at(scores, places(members), members.items.scores)
    elif description.vectors:
        queries = (VectorQuery.of_words(v, LEAST_SIMILARITY) for v in description.vectors)
        moments = [index.nearest(all_of(how.among, IS_MOMENT), q, len(entries)) for q in queries]
        pool = relevance.Pool(index, Ranked.union([each.result() for each in (wholes, *moments)]))
        text = np.interp(given[places(pool.ranked)], (0, 1), (_LEAST_RELEVANCE, _MOST_RELEVANCE))
        scored = relevance.score(pool, description, how, TextScores.of_relevance(text))
        np.maximum.at(scores, places(pool.ranked), scored.items.scores)
        allowed = scored.allowed
    if words.query.excluded:
        allowed = allowed or relevance.allowed(index, description, how.among)
        unwanted = index.top(all_of(how.among, IS_WHOLE, Not(allowed)), (), len(entries))
        scores[places(unwanted.result())] += _LAST
    return scores
