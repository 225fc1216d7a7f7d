"""Suggest the tags that an uploader is likely to want: from like sounds, and from the title."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from django.http import HttpRequest

from classifier.encoder.space import load_embedding_space
from classifier.search import words
from classifier.search.word_vectors import load_word_vectors
from soundsearch.engines.base import Ranked
from soundsearch.engines.conditions import EVERYTHING, IS_WHOLE, Condition, Not, all_of
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Hit
from soundsearch.indexing.snapshots import tag_value
from soundsearch.models.encoder import identity
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.filters import with_values
from soundsearch.retrieval.results import Result, load_results
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.similarity import Example, example_of
from soundsearch.retrieval.visibility import as_visitor
from soundsearch.sources import fields, get_source

MOST_TAGS = 30
_NEIGHBOURS, _CONSIDERED, _LEAST_SIMILARITY = 30, 150, 0.25
_SHARPNESS, _USUAL_SIMILARITY, _ABSTAINING = 8, 0.7, 0.5
"""A neighbour with the usual similarity has one vote. With few votes, no tag's share is large."""
_UNKNOWN_FIT, _FITTING = 0.1, 0.4
"""Cosines of a word with the sound: where the word has no vector, and where it describes it."""
# A logistic regression on whether the uploader used the tag, from the tuning half of the authors.
_INTERCEPT, _VOTES_WORTH, _TITLE_WORTH, _FIT_WORTH = -5.6, 6.7, 3.6, 2.2
LEAST_CHANCE = 0.2
_FILE_NAME = re.compile(r"(?<![a-z])[A-Z]+0\d+")


def suggest_tags(sound: Any, *, request: HttpRequest | None = None, count: int = 8) -> list[str]:
    """Likely tags that the sound lacks, which may be none. Raises as `similar` does."""
    with searching(request) as index:
        example = example_of(Criteria(similar_to=sound, page_size=count), request)
        assert example
        assert example.result
        neighbours = _neighbours(example, example.result, index, request)
    chances = _chances(example.result, neighbours, _Fit(example.query.embedding))
    own = set(map(tag_value, example.result.tags))
    likely = (tag for tag, chance in chances.items() if chance >= LEAST_CHANCE and tag not in own)
    return sorted(likely, key=lambda tag: (-chances[tag], tag))[:count]


@dataclass(frozen=True)
class _Fit:
    """How well a word describes the sound."""

    embedding: np.ndarray | None

    def of(self, tag: str) -> float | None:
        if self.embedding is None or (known := load_word_vectors(identity().space)) is None:
            return None
        row = known.rows.get(words.stem(tag))
        vector = _tag_vectors().get(tag.replace("-", " ")) if row is None else known.vectors[row]
        return None if vector is None else float(vector @ self.embedding)


def _chances(sound: Result, neighbours: list[Result], fit: _Fit) -> dict[str, float]:
    features = _features(sound, neighbours, fit)
    worths = (_VOTES_WORTH, _TITLE_WORTH, _FIT_WORTH)
    return {t: 1 / (1 + math.exp(-_INTERCEPT - np.dot(worths, f))) for t, f in features.items()}


def _features(sound: Result, neighbours: list[Result], fit: _Fit) -> dict[str, tuple[float, ...]]:
    shares, title = _vote_shares(neighbours, fit), _title_words(sound)
    fits = {tag: fit.of(tag) for tag in (*shares, *title)}
    return {
        tag: (math.sqrt(shares.get(tag, 0)), tag in title, _UNKNOWN_FIT if own is None else own)
        for tag, own in fits.items()
        if tag in shares or (own or 0) >= _FITTING
    }


def _vote_shares(neighbours: list[Result], fit: _Fit) -> dict[str, float]:
    """Nearer sounds count more, and one author's further sounds less and less."""
    source, votes, total = get_source(), defaultdict[str, float](float), _ABSTAINING
    sounds_by = Counter[Any]()
    for result in neighbours:
        # An untagged chainsaw must outvote a tagged pig, so its title stands in for its tags.
        tags = set(map(tag_value, result.tags)) or {
            word for word in _title_words(result) if (fit.of(word) or 0) >= _FITTING
        }
        sounds_by[author := source.author(result.sound) or result.id] += 1
        similarity = 1 - (result.distance or 0)
        weight = math.exp(_SHARPNESS * (similarity - _USUAL_SIMILARITY)) / sounds_by[author]
        total += weight if tags else weight / 4
        for tag in tags:
            votes[tag] += weight
    return {tag: weight / total for tag, weight in votes.items()}


def _title_words(sound: Result) -> list[str]:
    """Without a recorder's file name, such as `ZOOM0012`."""
    return words.plain_words([_FILE_NAME.sub("", sound.title)])


def _neighbours(
    example: Example, sound: Result, index: Index, request: HttpRequest | None
) -> list[Result]:
    source = get_source()
    author = source.author(sound.sound)
    others = all_of(example.others, IS_WHOLE, _not_by(author))
    query = replace(example.query, least=_LEAST_SIMILARITY)

    def nearest(own: Index) -> Ranked:
        own.rely_on((near := own.nearest(others, query, _CONSIDERED).result()).entries)
        return near

    found = as_visitor(index, request, nearest)
    pairs = zip(found.entries.tolist(), found.items.scores.tolist(), strict=True)
    hits = [Hit(pk, None, 1 - similarity) for pk, similarity in pairs]
    kept: list[Result] = []
    for start in range(0, len(hits), _NEIGHBOURS):
        results = load_results(hits[start : start + _NEIGHBOURS])
        kept += [r for r in results if author is None or source.author(r.sound) != author]
        if len(kept) >= _NEIGHBOURS:
            break
    return kept[:_NEIGHBOURS]


def _not_by(author: Any) -> Condition:
    """The index can leave an author out, if that is a declared field."""
    field = fields.declared().get("author")
    if author is None or field is None or not field.is_facet or get_source().overrides("author"):
        return EVERYTHING
    return Not(with_values(field, [author]))


@cache
def _tag_vectors() -> dict[str, np.ndarray]:
    space = load_embedding_space()
    return dict(zip(space.tags, space.tag_vectors, strict=True))
