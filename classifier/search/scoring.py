"""One score from a sound's text, its sound and its class, as plain functions of arrays.

1. A first score adds the text's BM25 to the sound's similarity with the words.
2. The best sounds by that score are the seeds of Rocchio feedback. Their centre says what the words
   sound like in this library, which also teaches words that the encoder does not know.
3. If the seeds make it likely that the library has such a sound at all, the sounds that fit nearly
   as well as they do become results.

The constants were tuned on the tuning half of `benchmarks.relevance`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.models.similarity import unit
from classifier.search.arrays import spans
from classifier.search.bm25 import Texts, TextScores
from classifier.search.word_vectors import WordVectors

# What each part adds to a score.
TEXT_WORTH, EXACT_WORTH, MEANING_WORTH, FEEDBACK_WORTH = 0.8, 0.6, 0.7, 1.0
ALL_WORDS_WORTH = 0.35
CLASS_WORTH, UNHEARD_CLASS_WORTH = 0.15, 0.75
NAMED_CATEGORY = 0.7
"""Having a category that the words name counts as having their class with this probability."""
MOMENT_COST, SHORT_MOMENT_COST, REPEAT_COST, LISTED_RECORDING_COST = 0.14, 0.1, 0.1, 0.3
MOMENT_ALLOWANCE = 0.07
"""A moment's stored hubness is lower by this, since its background lowers its cosine with words."""

# Similarities, which are cosines less the sound's hubness. A good match has about 0.
LEAST_SIMILARITY, UNRELATED, LEAST_SEED = -0.45, -0.35, -0.19
_KNOWN_WORDS = -0.1
"""Where the seeds are less similar than this, the encoder does not seem to know the words."""
_UNHEARD_SIMILARITY, _UNHEARD_AGREEMENT = -0.1, 0.5
"""A sound without an embedding scores as a doubtful match would."""

SEEDS, _SEED_SHARPNESS = 10, 12
_NAMED = 500
"""The meaning of a sound's own words is weighed for this many of the best."""
_MOST_DOUBTED, _ALIKE, _DOUBTED_GAP, _TRUSTED_BEST = 100, 0.6, (0.2, 0.3), (-0.15, -0.05)
_FIT_SHARPNESS, _USUAL_FIT, _USUAL_MEANING = 20, 0.3, 0.55

# Where the list stops. `_confidence` and `_is_close_enough` say how these are used.
_UNNAMED_CONFIDENCE, _UNNAMED_WEIGHT, _NAMED_WORTH, _ODD_WORDS_COST = 0.22, 0.15, 1.2, 0.14
_USUAL_COHERENCE, _COHERENCE_WORTH, _LEAST_CONFIDENCE = 0.8, 0.6, -0.02
_CLASS_CONFIDENCE = 0.4
_CUT_OFF, _SEED_SHARE, _MARGIN_SHARE, _WIDEST_MARGIN = 0.42, 0.65, 0.6, 0.15
_CUT_OFF_TEXT_WORTH, _CUT_OFF_AGREEMENT_WORTH = 0.6, 0.8
LENIENT, STRICT = -0.15, 0.08
"""Values of `strictness`: for words that only narrow a list, and for a list that will be sorted."""
_SOME_WORDS, _PLAUSIBLE = 0.2, -0.3
"""For three words or more, a text with this share of them is a result if its sound is plausible."""

_LEAST_EXCLUDED, _NEARER_MARGIN, _SURE, _SURE_MARGIN = -0.2, 0.03, 0.1, 0.2


@dataclass(frozen=True)
class Candidates:
    """Whole sounds and moments. Each array has a row for each."""

    texts: Texts
    recordings: np.ndarray
    """Each one's row of `texts`, which a recording shares with its moments."""
    embeddings: Embeddings
    is_moment: np.ndarray
    durations: np.ndarray
    word_vectors: WordVectors | None = None

    @cached_property
    def is_embedded(self) -> np.ndarray:
        return np.asarray(self.embeddings.vectors.any(axis=1))

    @cached_property
    def is_short(self) -> np.ndarray:
        """A moment of under a second sounds a little like everything."""
        return self.is_moment & (self.durations < 1)

    @cached_property
    def moment_costs(self) -> np.ndarray:
        return MOMENT_COST * self.is_moment + SHORT_MOMENT_COST * self.is_short


@dataclass(frozen=True)
class Evidence:
    """For one reading of the query."""

    text: TextScores
    vector: np.ndarray | None = None
    is_english: bool = True


@dataclass(frozen=True)
class Scores:
    parts: dict[str, np.ndarray]
    by_sound: np.ndarray
    """Which candidates sound enough like the words to be listed for that."""
    by_text: np.ndarray
    """Which have enough of the words."""
    seeds: tuple[int, ...] = ()
    """The rows that have changed the scores of the others."""

    @cached_property
    def total(self) -> np.ndarray:
        return np.add.reduce(list(self.parts.values()))


@dataclass(frozen=True)
class Seeds:
    rows: np.ndarray
    weights: np.ndarray
    mean: np.ndarray
    """Of their embeddings. It is the shorter, the less alike they are."""

    def average(self, values: np.ndarray) -> float:
        return float(self.weights @ values[self.rows])


def score(
    candidates: Candidates,
    readings: Sequence[Evidence],
    class_probabilities: np.ndarray | float = 0,
    strictness: float = 0,
    is_out: np.ndarray | np.bool_ = np.False_,
) -> Scores:
    """Each candidate gets its best score of the query's readings. `is_out` marks the excluded."""
    each = [_score(candidates, one, class_probabilities, strictness, is_out) for one in readings]
    if np.any(is_out):
        # With every cow left out, the sheep would seed a search of their own.
        unexcluded = score(candidates, readings, class_probabilities, strictness).by_sound
        each = [
            replace(s, by_sound=s.by_sound & unexcluded & ~is_out, by_text=s.by_text & ~is_out)
            for s in each
        ]
    best = np.argmax([scores.total for scores in each], axis=0)
    return Scores(
        {name: np.choose(best, [scores.parts[name] for scores in each]) for name in each[0].parts},
        np.any([scores.by_sound for scores in each], axis=0),
        np.any([scores.by_text for scores in each], axis=0),
        tuple(row for scores in each for row in scores.seeds),
    )


def _score(
    candidates: Candidates,
    evidence: Evidence,
    class_probabilities: np.ndarray | float,
    strictness: float,
    is_out: np.ndarray | np.bool_ = np.False_,
) -> Scores:
    text, vector, is_heard = evidence.text, evidence.vector, candidates.is_embedded
    zeros = np.zeros(len(is_heard))
    parts = {
        "text": TEXT_WORTH * text.relevance,
        "class": np.where(is_heard, CLASS_WORTH, UNHEARD_CLASS_WORTH) * class_probabilities,
        "moment": -candidates.moment_costs,
    }
    first = np.add.reduce(list(parts.values()))
    # One word may be in a title by chance, as in `Hot dog`. Several seldom are.
    every_word = ALL_WORDS_WORTH * text.has_all * (text.words > 1)
    exact = np.maximum(EXACT_WORTH * text.codes * text.coverage**2, every_word)
    # The words are a recording's, and only its sound can show that they are about a moment.
    parts |= {"exact": exact * (is_heard | ~candidates.is_moment)}
    parts |= {"sound": zeros, "meaning": zeros, "feedback": zeros}
    if vector is None:
        return Scores(parts, zeros > 0, text.has_all)

    similarities = np.where(is_heard, candidates.embeddings.similarities(vector), -np.inf)
    doubt = _doubt(candidates, similarities, evidence)
    first += similarities - doubt * parts["text"]
    # Beneath this, a lower similarity says no more, and would only outweigh the text.
    parts["sound"] = np.where(is_heard, np.maximum(similarities, UNRELATED), _UNHEARD_SIMILARITY)
    meanings, trust = _meanings(candidates, vector, np.argsort(-first, kind="stable")[:_NAMED])
    meanings = np.where(text.has_all, np.maximum(meanings, 0), meanings)
    parts["meaning"] = MEANING_WORTH * meanings
    heard = similarities - MOMENT_ALLOWANCE * candidates.is_moment
    heard -= SHORT_MOMENT_COST * candidates.is_short
    has_some = (text.words > 2) & (text.coverage >= _SOME_WORDS) & (heard >= _PLAUSIBLE)
    has_words = text.has_all | has_some
    is_eligible = heard + (1 - doubt) * parts["text"] + parts["class"] >= LEAST_SEED
    if (seeds := pick_seeds(candidates, first, is_eligible & ~is_out)) is None:
        return Scores(parts, zeros > 0, has_words)

    agreement = candidates.embeddings.cosines(unit(seeds.mean))
    parts["feedback"] = FEEDBACK_WORTH * np.where(is_heard, agreement, _UNHEARD_AGREEMENT)
    # Where even the seeds do not sound like the words, those are a name that only a text can have.
    unknown = np.clip(
        (_KNOWN_WORDS - seeds.average(similarities)) / (_KNOWN_WORDS - LEAST_SEED), 0, 1
    )
    is_name = text.has_all * (1 - doubt) * (unknown if evidence.is_english else 1)
    parts["exact"] = np.maximum(parts["exact"], EXACT_WORTH * is_name)
    confidence = _confidence(seeds, heard, meanings, trust, evidence) - min(strictness, 0)
    confidence += _CLASS_CONFIDENCE * seeds.average(zeros + class_probabilities)
    fit = heard + parts["meaning"]
    is_close = _is_close_enough(seeds, fit, agreement, text, confidence, strictness)
    leaders = (int(similarities.argmax()), *seeds.rows.tolist())
    return Scores(parts, is_close & (confidence > 0), has_words, leaders)


def _doubt(candidates: Candidates, similarities: np.ndarray, evidence: Evidence) -> np.ndarray:
    """From 0 to 1: a text has the one word by chance, since other sounds are far more like it.

    Sounds that have the word, and are like each other, vouch for each other.
    """
    text, doubt = evidence.text, np.zeros(len(similarities))
    rows = np.flatnonzero(text.has_all & candidates.is_embedded & ~candidates.is_moment)
    if text.words == 1 and evidence.is_english and 0 < len(rows) <= _MOST_DOUBTED:
        best, embeddings = similarities.max(), candidates.embeddings.vectors[rows]
        is_alone = (embeddings @ embeddings.T >= _ALIKE).sum(axis=1) == 1
        is_far = np.interp(best - similarities[rows], _DOUBTED_GAP, (0, 1))
        doubt[rows] = is_alone * is_far * np.interp(best, _TRUSTED_BEST, (0, 1))
    return doubt


def matched(by_text: bool, by_sound: bool) -> str | None:
    """Why a result is listed."""
    return "both" if by_text and by_sound else "text" if by_text else "sound" if by_sound else None


def pick_seeds(candidates: Candidates, first: np.ndarray, is_eligible: np.ndarray) -> Seeds | None:
    """Each recording gives one seed at most, so that a long one cannot outvote the rest."""
    rows = np.flatnonzero(is_eligible & candidates.is_embedded)
    rows = rows[np.argsort(-first[rows], kind="stable")]
    rows = rows[np.sort(np.unique(candidates.recordings[rows], return_index=True)[1])][:SEEDS]
    if not len(rows):
        return None
    weights = np.exp(_SEED_SHARPNESS * (first[rows] - first[rows[0]]))
    weights /= weights.sum()
    return Seeds(rows, weights, weights @ candidates.embeddings.vectors[rows])


def _meanings(
    candidates: Candidates, vector: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How much nearer than usual each sound's words are to the query, and how far to trust that.

    A word counts by how well it fits its sound, so `take 3` and a wrong title count for little.
    """
    count, known = len(candidates.recordings), candidates.word_vectors
    if known is None:
        return np.zeros(count), np.zeros(count)
    texts, words = candidates.texts.known_words(own := candidates.recordings[rows], known.rows)
    starts, ends = texts.searchsorted(own), texts.searchsorted(own, "right")
    owners, vectors = np.repeat(rows, ends - starts), known.vectors[words[spans(starts, ends)]]
    fits = np.einsum("ij,ij->i", candidates.embeddings.vectors[owners], vectors)
    weights = np.exp(_FIT_SHARPNESS * (fits - _USUAL_FIT))
    nearness = np.einsum("ij,j", vectors, vector) - _USUAL_MEANING
    totals = np.bincount(owners, weights, count)
    return np.bincount(owners, weights * nearness, count) / (1 + totals), totals / (1 + totals)


def _confidence(
    seeds: Seeds, heard: np.ndarray, meanings: np.ndarray, trust: np.ndarray, evidence: Evidence
) -> float:
    """Above 0 if the library seems to have what the words describe.

    To the encoder, a cow is a fair lion. But the seeds for `lion` are then called cows.
    """
    text = evidence.text
    named = _NAMED_WORTH * seeds.average(meanings) + _UNNAMED_WEIGHT * _UNNAMED_CONFIDENCE
    return (
        seeds.average(heard)
        + seeds.average(text.relevance * text.coverage)
        + named / (seeds.average(trust) + _UNNAMED_WEIGHT)
        + _COHERENCE_WORTH * (float(np.linalg.norm(seeds.mean)) - _USUAL_COHERENCE)
        - _ODD_WORDS_COST * (not evidence.is_english)
        - _LEAST_CONFIDENCE
    )


def _is_close_enough(
    seeds: Seeds,
    fit: np.ndarray,
    agreement: np.ndarray,
    text: TextScores,
    confidence: float,
    strictness: float,
) -> np.ndarray:
    """The cut-off follows the seeds' own fit, and is lower where the search is sure of them."""
    margin = min(_MARGIN_SHARE * confidence, _WIDEST_MARGIN)
    cut_off = _CUT_OFF + _SEED_SHARE * seeds.average(fit) - margin + strictness
    support = _CUT_OFF_TEXT_WORTH * text.relevance + _CUT_OFF_AGREEMENT_WORTH * agreement
    return fit + support >= cut_off


def with_recordings_first(candidates: Candidates, scores: Scores, longest: float) -> Scores:
    """A moment comes after its recording if that is listed too, and after its recording's best."""
    recordings, is_moment = candidates.recordings, candidates.is_moment
    is_result, total = scores.by_sound | scores.by_text, scores.total
    best = np.full(candidates.texts.count, -np.inf)
    is_listed = is_result & ~(candidates.durations >= longest)
    np.maximum.at(best, recordings[is_listed], total[is_listed])
    gap = best[recordings] - total
    has_whole = np.isin(recordings, recordings[is_listed & ~is_moment])
    # Without embeddings, a recording's moments are equal, and their probabilities order them.
    repeated = REPEAT_COST * ((gap > 0) & candidates.is_embedded)
    costs = np.where(has_whole, LISTED_RECORDING_COST, repeated)
    change = np.where(is_moment, -costs, np.where(is_listed, gap, 0))
    return replace(scores, parts={**scores.parts, "moment": scores.parts["moment"] + change})


def sounds_excluded(
    candidates: Candidates, wanted: Sequence[np.ndarray], unwanted: Sequence[Evidence]
) -> np.ndarray:
    """Those nearer to something unwanted than to the query, or that a search for it is sure of."""
    found = np.zeros(len(candidates.recordings), bool)
    own = np.max(
        [candidates.embeddings.similarities(each) for each in wanted] or [found - np.inf], axis=0
    )
    for evidence in unwanted:
        assert evidence.vector is not None
        likeness = candidates.embeddings.similarities(evidence.vector)
        found |= (likeness >= _LEAST_EXCLUDED) & (likeness >= own - _NEARER_MARGIN)
        is_sure = _score(candidates, evidence, 0, _SURE).by_sound
        found |= is_sure & (likeness >= own - _SURE_MARGIN)
    return found & candidates.is_embedded
