"""Turn a query's words into what scoring needs: terms, and vectors if there is an encoder."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from classifier.categories.naming import named_by
from classifier.categories.tree import Tree
from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.errors import EncoderError
from classifier.search.query import Mode
from classifier.search.terms import Term
from classifier.taxonomy import GAVER_EVENTS
from soundsearch.engines.conditions import IS_WHOLE, all_of, any_of
from soundsearch.engines.plan import Description, Reading
from soundsearch.models.encoder import local_encoder
from soundsearch.retrieval.matching import Words, having

logger = logging.getLogger(__name__)


def is_by_class(words: Words) -> bool:
    """An event's name alone, such as `wind`, is a description instead, if it can be embedded."""
    query = words.query
    if query.is_class_alone and query.heard in GAVER_EVENTS and not words.is_literal:
        return all(vector_of(each.description) is None for each in words.terms.alternatives())
    return query.mode is Mode.CLASS


def describe(words: Words, frequencies: Mapping[Term, int] | None = None) -> Description:
    """`frequencies` has the terms without their compounds."""
    unwanted = [
        Reading(each, vector, matches=all_of(IS_WHOLE, *map(having, each.terms)))
        for each in ([] if words.is_literal else words.terms.exclusions())
        if (vector := vector_of(each.description)) is not None
    ]
    is_embedded = not words.is_literal and (unwanted or not is_by_class(words))
    wanted = [
        Reading(
            each,
            vector_of(each.description) if is_embedded else None,
            tuple((frequencies or {}).get(replace(t, compounds=()), 1) for t in each.terms),
        )
        for each in words.terms.alternatives()
    ]
    denied = any_of(*map(words.denies, words.query.excluded))
    return Description(tuple(wanted), tuple(unwanted), words.not_excluded, denied)


def categories_named(description: Description, tree: Tree) -> tuple[str, ...]:
    described = (each.words.description for each in description.wanted if each.vector is not None)
    return tuple(path for text in described for path in named_by(text, tree))


def vector_of(description: str) -> np.ndarray | None:
    """None for no words, or on a machine that lacks the encoder. A web process never fetches it."""
    try:
        encoder = local_encoder() if description else None
        return _vector(encoder, description) if encoder else None
    except EncoderError as error:
        logger.warning("Searching by text alone: %s", error)
        return None


@lru_cache(maxsize=4096)
def _vector(encoder: Encoder, description: str) -> np.ndarray:
    return space_of(encoder).project(embed_phrases(encoder, [description])[0])
