"""Score a query's candidates on this site: gather their evidence, and hand it to `scoring`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from classifier.search import bm25, scoring
from classifier.search.query import Mode
from classifier.search.terms import Alternative, Term
from classifier.taxonomy import GAVER_EVENTS, labels_in
from soundsearch.conf import options
from soundsearch.engines import schema
from soundsearch.engines.base import Ranked
from soundsearch.engines.conditions import (
    EVERYTHING,
    NOTHING,
    Condition,
    Flag,
    Not,
    Order,
    Points,
    Scored,
    all_of,
    any_of,
)
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.retrieval.candidates import Gatherer, Pool
from soundsearch.retrieval.descriptions import vector_of
from soundsearch.retrieval.matching import Words, having

BY_SOUND, BY_TEXT = 2000, 500
"""So many of the nearest are scored, and so many text matches, picked by sound and by text."""
RARE = 200
"""Each sound that has a word this rare is scored, and its count of sounds is exact."""

IS_WHOLE = Not(Flag(schema.MOMENT))
# A moment comes after the whole sounds that match as well.
POPULARITY = (
    Points(1, IS_WHOLE, schema.DOWNLOADS),
    Points(1, Flag(schema.MOMENT), schema.PROBABILITY),
    Points(-2, Flag(schema.MOMENT)),
)


@dataclass(frozen=True)
class Relevance:
    pool: Pool
    candidates: scoring.Candidates
    scores: scoring.Scores

    @cached_property
    def items(self) -> Scored:
        return self.pool.ranked.items.with_scores(self.scores.total)

    @property
    def is_likely(self) -> np.ndarray:
        """As `schema.LIKELY`."""
        is_probable = self.pool.records.probabilities >= options().MOMENT_THRESHOLD
        return is_probable | ~self.candidates.is_moment

    def explanation(self, item_id: int) -> dict[str, float] | None:
        """The parts of an item's score. None if it was one of too many text matches to get one."""
        for row in np.flatnonzero(self.items.ids == item_id):
            return {name: float(values[row]) for name, values in self.scores.parts.items()}
        return None

    def with_recordings_first(self, longest: float) -> "Relevance":
        return replace(
            self, scores=scoring.with_recordings_first(self.candidates, self.scores, longest)
        )


@dataclass(frozen=True)
class Scorer:
    words: Words
    gatherer: Gatherer
    _counts: dict[Term, float] = field(default_factory=dict)

    @cached_property
    def alternatives(self) -> list[tuple[Alternative, np.ndarray | None]]:
        found = self.words.terms.alternatives()
        return [(a, None if self.words.is_literal else vector_of(a.description)) for a in found]

    @cached_property
    def vectors(self) -> list[np.ndarray]:
        return [vector for _, vector in self.alternatives if vector is not None]

    @property
    def is_by_class(self) -> bool:
        """An event's name alone, such as `wind`, is a description too, where it can be heard."""
        query = self.words.query
        is_event_word = query.is_class_alone and query.heard in GAVER_EVENTS
        return query.mode is Mode.CLASS and not (is_event_word and self.vectors)

    @cached_property
    def exclusions(self) -> list[tuple[Alternative, np.ndarray]]:
        found = [] if self.words.is_literal else self.words.terms.exclusions()
        pairs = ((each, vector_of(each.description)) for each in found)
        return [(each, vector) for each, vector in pairs if vector is not None]

    def gather(self, whole: Condition, matches: Condition) -> Pool:
        """From `whole`, of which `matches` are results whatever their score."""
        scope = all_of(whole, self.words.not_excluded)
        gatherer, wanted = self.gatherer, all_of(scope, matches)
        parts = gatherer.top(wanted, self.rough_order, BY_TEXT)
        is_cut_short = len(parts) > 1 or 2 * len(parts[0].sounds) >= BY_TEXT
        for vector in self.vectors:
            parts += gatherer.described(scope, vector, BY_SOUND)
            # Excluded sounds still show what the words sound like.
            parts += gatherer.described(whole, vector, RARE) if self.words.query.excluded else []
            parts += gatherer.described(wanted, vector, BY_TEXT, -np.inf) if is_cut_short else []
        if self.vectors and (rare := self._rare_words()) != NOTHING:
            parts += gatherer.top(all_of(scope, rare), self.rough_order, BY_TEXT)
        return Pool.of(gatherer.index, parts)

    @cached_property
    def rough_order(self) -> Order:
        return self.words.prominence(), POPULARITY

    def score(
        self,
        pool: Pool,
        strictness: float = 0,
        text: bm25.TextScores | None = None,
        allowed: Condition = EVERYTHING,
    ) -> Relevance:
        """`text` takes the place of BM25, for hits that another engine has scored."""
        candidates, records = pool.candidates(by_sound=bool(self.vectors)), pool.records
        evidence = [
            scoring.Evidence(
                text or bm25.score(records.texts, each, self._frequencies(each))[records.text_rows],
                vector,
                each.is_english,
            )
            for each, vector in self.alternatives
        ]
        name = self.words.query.heard
        is_member = np.isin(
            records.labels, [LABEL_CODES[n] for n in (labels_in(name) if name else ())]
        )
        in_class, is_out = is_member * records.probabilities, ~pool.matching(allowed)
        scores = scoring.score(candidates, evidence, in_class, strictness, is_out)
        return Relevance(pool, candidates, scores)

    def allowed(self, scope: Condition, pool: Pool | None = None) -> Condition:
        """Neither its text, its class nor its sound is excluded."""
        by_text = self.words.not_excluded
        unwanted = self._sounding_excluded(all_of(scope, by_text), pool)
        return by_text if unwanted == NOTHING else all_of(by_text, Not(unwanted))

    def _sounding_excluded(self, scope: Condition, pool: Pool | None) -> Condition:
        """The items that sound like something excluded, of a pool and of the likeliest others."""
        if not self.exclusions:
            return NOTHING
        parts: list[Ranked] = [pool.ranked] if pool else []
        for each, vector in self.exclusions:
            parts += self.gatherer.described(scope, vector, BY_SOUND)
            # The sounds that have its words show what it sounds like.
            named = all_of(IS_WHOLE, *map(having, each.terms))
            parts += Gatherer(self.gatherer.index, self.gatherer.viewer).described(
                named, vector, RARE
            )
        suspects = Pool.of(self.gatherer.index, parts)
        candidates = suspects.candidates(by_sound=True)
        unwanted = [
            scoring.Evidence(bm25.score(candidates.texts, each)[candidates.recordings], vector)
            for each, vector in self.exclusions
        ]
        is_out = scoring.sounds_excluded(candidates, self.vectors, unwanted)
        denied = any_of(*map(self.words.denies, self.words.query.excluded))
        return all_of(suspects.ranked.items[is_out], Not(denied))

    def _frequencies(self, alternative: Alternative) -> Sequence[float]:
        """How many visible sounds have each term. For a single term, that makes no difference."""
        if len(alternative.terms) < 2:
            return [1] * len(alternative.terms)
        searcher, viewer = self.gatherer.index.items, self.gatherer.viewer
        unknown = [term for term in dict.fromkeys(alternative.terms) if term not in self._counts]
        buckets = {term: searcher.count(all_of(having(term), IS_WHOLE), RARE) for term in unknown}
        for bucket in buckets.values():
            if viewer:
                viewer.expect(bucket.sample)
        for term, bucket in buckets.items():
            share = viewer.sees(bucket.sample).mean() if viewer and bucket.count else 1
            self._counts[term] = round(bucket.count * share)
        return [self._counts[term] for term in alternative.terms]

    def _rare_words(self) -> Condition:
        """A long query gains from a rare word, even in a sound that has none of the others."""
        counts = {
            term: count
            for each, _ in self.alternatives
            for term, count in zip(each.terms, self._frequencies(each), strict=True)
            if len(each.terms) > 1
        }
        return any_of(*(having(term) for term, count in counts.items() if 0 < count <= RARE))
