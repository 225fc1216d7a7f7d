"""Fetch the candidates for a description, and hand their text and vectors to `scoring`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.search import bm25, scoring
from classifier.search.word_vectors import load_word_vectors
from soundsearch.conf import options
from soundsearch.engines.base import Pending, Ranked, Records, VectorQuery
from soundsearch.engines.conditions import (
    EVERYTHING,
    NOTHING,
    Condition,
    Not,
    Scored,
    all_of,
)
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Description, Scoring
from soundsearch.models.encoder import identity

BY_SOUND, BY_TEXT = 1000, 300
"""This many of the nearest items are scored, and this many text matches by each of two orders."""
_EXAMPLES = 200
"""This many excluded sounds show what some words sound like."""


@dataclass(frozen=True)
class Pool:
    """Distinct items, with all that scoring needs to know of them."""

    index: Index
    ranked: Ranked
    has_vectors: bool = True

    @cached_property
    def records(self) -> Records:
        return self.index.items.records(self.ranked)

    @cached_property
    def candidates(self) -> scoring.Candidates:
        items, records, vectors = self.ranked.items, self.records, self.index.vectors
        return scoring.Candidates(
            records.texts,
            records.text_rows,
            vectors.embeddings(items) if self.has_vectors else Embeddings.blank(len(items)),
            items.ids < 0,
            records.durations,
            load_word_vectors(identity().space) if self.has_vectors else None,
        )

    def matching(self, condition: Condition) -> np.ndarray:
        items = self.ranked.items
        if condition == EVERYTHING:
            return np.ones(len(items), bool)
        found = self.index.items.top(all_of(items, condition), (), len(items)).result()
        return np.isin(items.ids, found.items.ids)


@dataclass(frozen=True)
class Relevance:
    pool: Pool
    scores: scoring.Scores
    allowed: Condition
    """The items that the description does not leave out."""

    @cached_property
    def items(self) -> Scored:
        return self.pool.ranked.items.with_scores(self.scores.total)

    @property
    def is_likely(self) -> np.ndarray:
        """As `schema.LIKELY`."""
        is_probable = self.pool.records.probabilities >= options().MOMENT_THRESHOLD
        return is_probable | ~self.pool.candidates.is_moment

    def explanation(self, item_id: int) -> dict[str, float]:
        """The parts of an item's score. It is empty for a text match that was not scored."""
        rows = np.flatnonzero(self.items.ids == item_id)
        return {name: float(part[row]) for row in rows for name, part in self.scores.parts.items()}


def with_filtered(
    fetch: Callable[[Condition], Pending[Ranked]], condition: Condition, filters: Condition
) -> list[Pending[Ranked]]:
    """The best matches, and then the best of those that pass the filters."""
    return [fetch(each) for each in dict.fromkeys([condition, all_of(condition, filters)])]


def gather(index: Index, description: Description, how: Scoring, matches: Condition) -> Pool:
    """The nearest items, and the best of `matches`, which are results whatever their score."""
    scope = all_of(how.among, description.allowed)
    wanted = all_of(scope, matches)

    def best(condition: Condition) -> list[Pending[Ranked]]:
        return with_filtered(
            lambda c: index.top(c, how.text_order, BY_TEXT), condition, how.filters
        )

    def nearest(condition: Condition, query: VectorQuery, count: int) -> list[Pending[Ranked]]:
        return with_filtered(lambda c: index.nearest(c, query, count), condition, how.filters)

    by_text, others, nearest_matches = best(wanted), [], []
    for vector in description.vectors:
        query = VectorQuery.of_words(vector, scoring.LEAST_SIMILARITY)
        others += nearest(scope, query, BY_SOUND)
        nearest_matches += nearest(wanted, replace(query, is_optional=True), BY_TEXT)
        if description.allowed != EVERYTHING:
            others += nearest(how.among, query, _EXAMPLES)
    if how.rare_words != NOTHING:
        others += best(all_of(scope, how.rare_words))
    texts = [each.result() for each in by_text]
    if len(texts[0]) == BY_TEXT:
        others += nearest_matches
    found = Ranked.union([*texts, *(each.result() for each in others)])
    return Pool(index, found, bool(description.vectors))


def score(
    pool: Pool, description: Description, how: Scoring, text: bm25.TextScores | None = None
) -> Relevance:
    """`text` takes the place of BM25, for hits that another engine has scored."""
    records = pool.records
    evidence = [
        scoring.Evidence(
            text or bm25.score(records.texts, each.words, each.frequencies)[records.text_rows],
            each.vector,
            each.words.is_english,
        )
        for each in description.wanted
    ]
    is_member = np.isin(records.labels, [LABEL_CODES[label] for label in how.labels])
    kept = allowed(pool.index, description, how.among, pool.ranked)
    scores = scoring.score(
        pool.candidates,
        evidence,
        np.maximum(
            is_member * records.probabilities,
            scoring.NAMED_CATEGORY * records.is_in(how.categories),
        ),
        how.strictness,
        ~pool.matching(kept),
    )
    pool.index.rely_on(pool.ranked.entries[list(scores.seeds)])
    return Relevance(pool, scores, kept)


def allowed(
    index: Index, description: Description, among: Condition, *candidates: Ranked
) -> Condition:
    """What is not excluded. By sound, it judges the candidates and the likeliest of `among`."""
    if not description.unwanted:
        return description.allowed
    asked = []
    for each in description.unwanted:
        assert each.vector is not None
        query = VectorQuery.of_words(each.vector, scoring.LEAST_SIMILARITY)
        asked.append(index.nearest(all_of(among, description.allowed), query, BY_SOUND))
        asked.append(index.nearest(each.matches, query, _EXAMPLES))
    nearest = [each.result() for each in asked]
    for part in nearest:
        index.rely_on(part.entries[: 2 * scoring.SEEDS])
    suspects = Pool(index, Ranked.union([*candidates, *nearest]))
    records = suspects.records
    evidence = [
        scoring.Evidence(bm25.score(records.texts, each.words)[records.text_rows], each.vector)
        for each in description.unwanted
    ]
    is_out = scoring.sounds_excluded(suspects.candidates, description.vectors, evidence)
    unwanted = all_of(suspects.ranked.items[is_out], Not(description.denied))
    return all_of(description.allowed, Not(unwanted))
