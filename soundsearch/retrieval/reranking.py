"""Reorder the hits of the host's own engine by what the sounds sound like."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.search.bm25 import TextScores
from classifier.taxonomy import labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Ranked
from soundsearch.engines.conditions import (
    Among,
    Flag,
    Labels,
    Not,
    all_of,
    by,
)
from soundsearch.models import sound_key
from soundsearch.retrieval.candidates import Gatherer, Pool
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH, MAX_RESULTS
from soundsearch.retrieval.errors import SearchError, SearchUnavailable
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.relevance import IS_WHOLE, Scorer
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import anonymous_request, sound_numbers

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
    known = sound_numbers(list(by_key))
    numbers = np.array([known.get(key, -1) for key in by_key], np.int64)
    with suppress(SearchUnavailable), searching(request or anonymous_request()) as index:
        if given:
            words = Words.of(parse(query[:MAX_QUERY_LENGTH]), index.items)
            scores = _scores(numbers, _relevance(given), Scorer(words, Gatherer(index, None)))
            return [given[place] for place in np.argsort(-scores, kind="stable")]
    return given


def _is_pair(hit: Any) -> bool:
    return isinstance(hit, tuple | list)


def _relevance(hits: list[Any]) -> np.ndarray:
    """From 1 for the engine's best hit towards 0, by their scores or else by their places."""
    if all(map(_is_pair, hits)) and np.ptp(scores := np.array([h[1] for h in hits], float)) > 0:
        return (scores - scores.min()) / np.ptp(scores)
    return 1 - np.arange(len(hits)) / len(hits)


def _scores(numbers: np.ndarray, relevance: np.ndarray, scorer: Scorer) -> np.ndarray:
    """A hit gets the best score of its sound and its moments. Excluded ones come last."""
    index, query, order = scorer.gatherer.index, scorer.words.query, numbers.argsort()
    scope, pool = Among(schema.SOUND, numbers), None

    def places(ranked: Ranked) -> np.ndarray:
        return order[numbers.searchsorted(ranked.sounds, sorter=order)]

    # What the app cannot judge comes after the rest, in the engine's order.
    scores = relevance + _LAST / 2
    if scorer.is_by_class:
        wanted = all_of(scope, Labels(labels_in(query.heard or "")), Flag(schema.LIKELY))
        members = index.items.top(wanted, (by(schema.PROBABILITY),), MAX_RESULTS)
        np.maximum.at(scores, places(members), members.items.scores)
    elif scorer.vectors:
        parts = [index.items.top(all_of(scope, IS_WHOLE), (), len(numbers))]
        for vector in scorer.vectors:
            parts += scorer.gatherer.described(all_of(scope, Not(IS_WHOLE)), vector, len(numbers))
        own = places((pool := Pool.of(index, parts)).ranked)
        text = _LEAST_RELEVANCE + (_MOST_RELEVANCE - _LEAST_RELEVANCE) * relevance[own]
        np.maximum.at(
            scores, own, scorer.score(pool, text=TextScores.of_relevance(text)).items.scores
        )
    if query.excluded:
        unwanted = all_of(scope, IS_WHOLE, Not(scorer.allowed(scope, pool)))
        scores[places(index.items.top(unwanted, (), len(numbers)))] += _LAST
    return scores
