"""Find sounds by how they sound, from words. `classifier.encoder.ranking` has the arithmetic."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import islice, product

import numpy as np

from classifier.encoder import ranking, text
from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.errors import EncoderError
from soundsearch.engines import Index
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import EVERYTHING, Condition, Key, Points, Scored, all_of
from soundsearch.models.encoder import local_encoder
from soundsearch.retrieval.query import Token
from soundsearch.retrieval.stored_vectors import embeddings_of
from soundsearch.retrieval.visibility import Viewer
from soundsearch.text import words

logger = logging.getLogger(__name__)

CANDIDATES = 2000
"""So many sounds are scored, and as many again of those that have the words."""
_MOST_CHOICES = 4


@dataclass(frozen=True)
class Heard:
    scored: Scored
    accepted: Scored
    """Those that sound enough like the words to be listed for it."""


def descriptions_of(tokens: Sequence[Token]) -> list[str]:
    """The words as plain English: one text, or one for each choice that `OR` leaves."""
    choices: list[list[str]] = []
    for token in (token for token in tokens if token.is_free):
        choices += [] if token.after_or and choices else [[]]
        choices[-1].append(words.fold(token.text).replace("_", " "))
    texts = map(" ".join, islice(product(*choices), _MOST_CHOICES))
    return [each for each in texts if any(c.isascii() and c.isalpha() for c in each)]


def vector_of(description: str) -> np.ndarray | None:
    """None on a machine that lacks the encoder. A web process never fetches it."""
    try:
        encoder = local_encoder()
        return _vector(encoder, description) if encoder else None
    except EncoderError as error:
        logger.warning("Searching by text alone: %s", error)
        return None


@lru_cache(maxsize=4096)
def _vector(encoder: Encoder, description: str) -> np.ndarray:
    return space_of(encoder).project(text.embed_phrases(encoder, [description])[0])


def is_english(word: str) -> bool:
    """Whether the encoder is here, and knows this as a common word."""
    encoder = local_encoder()
    return bool(encoder and text.is_common_word(encoder, word))


def hear(
    texts: Sequence[str],
    index: Index,
    viewer: Viewer,
    *,
    scope: Condition,
    said: Condition,
    each_word: Sequence[Condition],
    filters: Condition = EVERYTHING,
    leniency: float = 0,
) -> Heard | None:
    """Score the items in `scope`. `said` are those that have the words in their text.

    The result does not depend on `filters`, unless there are more matches than `CANDIDATES`.
    """
    encoder, found = local_encoder(), []
    for description in texts:
        if encoder is None or (vector := vector_of(description)) is None:
            return None
        query = VectorQuery(embedding=vector, hubness=1)
        bar = ranking.cut_off(encoder, description) - leniency
        near = index.vectors.nearest(scope, query, CANDIDATES)
        is_cut_short = len(near) >= CANDIDATES and near.scores.min() >= bar - ranking.REACH
        near = near[near.scores >= bar - ranking.REACH - ranking.WORDS_WORTH]
        near |= (saying := index.vectors.nearest(all_of(scope, said), query, CANDIDATES))
        if filters != EVERYTHING and is_cut_short:
            near |= index.vectors.nearest(all_of(scope, filters), query, CANDIDATES)
        if filters != EVERYTHING and len(saying) >= CANDIDATES:
            near |= index.vectors.nearest(all_of(scope, said, filters), query, CANDIDATES)
        found.append(_blended(near, index, viewer, each_word, bar))
    if not found:
        return None
    # Of an item that several choices found, the union keeps the first score.
    scored = [heard.accepted for heard in found] + [heard.scored for heard in found]
    return Heard(reduce(Scored.__or__, scored), reduce(Scored.__or__, scored[: len(found)]))


def centre_of(seeds: Scored) -> np.ndarray | None:
    """What these sounds have in common. None if none of them has an embedding."""
    vectors = embeddings_of(seeds.ids)
    if not len(seeds := seeds[np.isin(seeds.ids, list(vectors))]):
        return None
    return ranking.centre(np.stack([vectors[pk] for pk in seeds.ids.tolist()]), seeds.scores)


def _blended(
    near: Scored, index: Index, viewer: Viewer, each_word: Sequence[Condition], bar: float
) -> Heard:
    worth = ranking.WORDS_WORTH / max(len(each_word), 1)
    key: Key = (near, *(Points(worth, has) for has in each_word))
    ranked = index.items.top(near, (key,), len(near))
    items, best = ranked.items, slice(3 * ranking.SEEDS)
    # Hidden sounds must have no say in what the viewer is shown.
    seeds = items[best][viewer.sees(ranked.sounds[best]) & (items.scores[best] >= bar)]
    if (centre := centre_of(seeds[: ranking.SEEDS])) is None:
        return Heard(items, items[:0])
    agreement = index.vectors.scores(items, VectorQuery(embedding=centre))
    scores, is_accepted = ranking.with_feedback(items.scores, agreement, seeds.scores[0], bar)
    return Heard(items.with_scores(scores), items.with_scores(scores)[is_accepted])
