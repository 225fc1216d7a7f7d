"""Reorder the hits of the host's own engine by what the sounds sound like."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.encoder import ranking
from classifier.taxonomy import labels_in
from soundsearch.engines import Index, schema
from soundsearch.engines.base import Ranked, VectorQuery
from soundsearch.engines.conditions import Among, Condition, Flag, Labels, Not, Points, all_of
from soundsearch.models import sound_key
from soundsearch.retrieval import descriptions
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH, MAX_RESULTS
from soundsearch.retrieval.errors import SearchError, SearchUnavailable
from soundsearch.retrieval.query import Mode, Reading, read
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import anonymous_request, sound_numbers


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
    given, reading = list(by_key.values()), read(query[:MAX_QUERY_LENGTH])
    known = sound_numbers(list(by_key))
    numbers = np.array([known.get(key, -1) for key in by_key], np.int64)
    with suppress(SearchUnavailable), searching(request or anonymous_request()) as index:
        if given and (scores := _scores(numbers, _relevance(given), reading, index)) is not None:
            return [given[place] for place in np.argsort(-scores, kind="stable")]
    return given


def _is_pair(hit: Any) -> bool:
    return isinstance(hit, tuple | list)


def _relevance(hits: list[Any]) -> np.ndarray:
    """From 1 for the engine's best hit towards 0, by their scores or else by their places."""
    if all(map(_is_pair, hits)) and np.ptp(scores := np.array([h[1] for h in hits], float)) > 0:
        return (scores - scores.min()) / np.ptp(scores)
    return 1 - np.arange(len(hits)) / len(hits)


def _scores(
    numbers: np.ndarray, relevance: np.ndarray, reading: Reading, index: Index
) -> np.ndarray | None:
    scope, order = Among(schema.SOUND, numbers), numbers.argsort()

    def places(ranked: Ranked) -> np.ndarray:
        return order[numbers.searchsorted(ranked.sounds, sorter=order)]

    if reading.mode is Mode.CLASS or reading.is_class_alone:
        wanted = all_of(scope, Labels(labels_in(reading.heard or "")), Flag(schema.LIKELY))
        likeliest = ((Points(1, times=schema.PROBABILITY),),)
        members, scores = index.items.top(wanted, likeliest, MAX_RESULTS), relevance - 2
        np.maximum.at(scores, places(members), members.items.scores)
        return scores
    if (ranked := _heard(scope, reading, index, len(numbers))) is None:
        return None
    own = places(ranked)
    items = ranked.items.with_scores(ranked.items.scores + ranking.WORDS_WORTH * relevance[own])
    if (
        centre := descriptions.centre_of(items[np.argsort(-items.scores)[: ranking.SEEDS]])
    ) is None:
        return None
    agreement = index.vectors.scores(items, VectorQuery(embedding=centre))
    scores = np.full(len(numbers), -np.inf)
    np.maximum.at(scores, own, ranking.final_scores(items.scores, agreement))
    # A hit that was not heard stands where a doubtful result would.
    unheard = ranking.FINAL_CUT_OFF + ranking.WORDS_WORTH * (relevance - 1)
    return np.where(np.isfinite(scores), scores, unheard)


def _heard(scope: Condition, reading: Reading, index: Index, count: int) -> Ranked | None:
    text = " ".join(descriptions.descriptions_of(reading.typed)[:1])
    if not text or (vector := descriptions.vector_of(text)) is None:
        return None
    query, is_moment = VectorQuery(embedding=vector, hubness=1), Flag(schema.MOMENT)
    near = index.vectors.nearest(all_of(scope, Not(is_moment)), query, count)
    near |= index.vectors.nearest(all_of(scope, is_moment), query, count)
    return index.items.top(near, ((near,),), len(near)) if len(near) else None
