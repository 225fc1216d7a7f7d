"""Suggest tags for a sound, from those that other people gave to sounds like it."""

from collections import Counter, defaultdict
from functools import cache
from typing import Any

import numpy as np
from django.http import HttpRequest

from classifier.encoder.space import load_embedding_space
from soundsearch.engines import Index, schema
from soundsearch.engines.conditions import EVERYTHING, Condition, Flag, Not, all_of
from soundsearch.indexing.snapshots import tag_value
from soundsearch.models.encoder import identity
from soundsearch.retrieval import counting, descriptions
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.filters import with_values
from soundsearch.retrieval.listing import Listing
from soundsearch.retrieval.results import Hit, Result, load_results
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.similarity import Example, example_of
from soundsearch.retrieval.visibility import Viewer
from soundsearch.sources import fields, get_source

MOST_TAGS = 30
_NEIGHBOURS, _CONSIDERED = 30, 150
_SHARPNESS, _MEANING_WORTH, _USUAL_COSINE = 5, 3, 0.2
# Beyond this, a neighbour is merely the least unrelated sound that a small library has.
_MAX_DISTANCE = 0.75
_VOCABULARY, _LEAST_COSINE = 40, 0.25


def suggest_tags(sound: Any, *, request: HttpRequest | None = None, count: int = 8) -> list[str]:
    """Tags that the sound lacks, the likeliest first. Raises as `similar` does."""
    with searching(request) as index:
        example = example_of(Criteria(similar_to=sound, page_size=count), request)
        assert example
        assert example.result
        viewer, own = Viewer(request), set(map(tag_value, example.result.tags))
        votes = _votes(_neighbours(example, example.result, index, viewer))
        if example.query.embedding is not None:
            _favour_apt(votes, example.query.embedding)
        found = [tag for tag in sorted(votes, key=lambda tag: -votes[tag]) if tag not in own]
        if len(found) < count and example.query.embedding is not None:
            found += _by_meaning(example.query.embedding, index, viewer, own)
    return list(dict.fromkeys(found))[:count]


def _neighbours(example: Example, sound: Result, index: Index, viewer: Viewer) -> list[Result]:
    source = get_source()
    author = source.author(sound.sound)
    others = all_of(example.others, Not(Flag(schema.MOMENT)), _not_by(author))
    near = index.vectors.nearest(others, example.query, 2 * _CONSIDERED)
    near = near[near.scores > 1 - _MAX_DISTANCE]
    found = Listing(index.items, viewer, near, ((near,),), _CONSIDERED).results()
    hits = [
        Hit(pk, None, 1 - s)
        for pk, s in zip(found.entries.tolist(), found.items.scores, strict=True)
    ]
    kept: list[Result] = []
    for start in range(0, len(hits), 2 * _NEIGHBOURS):
        results = load_results(hits[start : start + 2 * _NEIGHBOURS])
        kept += [
            r for r in results if r.tags and (author is None or source.author(r.sound) != author)
        ]
        if len(kept) >= _NEIGHBOURS:
            break
    return kept[:_NEIGHBOURS]


def _not_by(author: Any) -> Condition:
    """The index can leave an author out, if that is a declared field."""
    field = fields.declared().get("author")
    if author is None or field is None or not field.is_facet or get_source().overrides("author"):
        return EVERYTHING
    return Not(with_values(field, [author]))


def _votes(neighbours: list[Result]) -> dict[str, float]:
    """Nearer sounds count more. One author's further uses of a tag count less and less."""
    source, votes, uses = get_source(), defaultdict[str, float](float), Counter[tuple[Any, str]]()
    for result in neighbours:
        author = source.author(result.sound) or result.id
        for tag in sorted(set(map(tag_value, result.tags))):
            uses[author, tag] += 1
            votes[tag] += np.exp(-_SHARPNESS * (result.distance or 0)) / uses[author, tag] ** 2
    return votes


def _favour_apt(votes: dict[str, float], embedding: np.ndarray) -> None:
    """A common tag gains if its meaning fits the sound. Any other counts as fitting a little."""
    known = _tags_in(identity().space)
    for tag in votes:
        vector = known.get(tag.replace("-", " "))
        votes[tag] *= np.exp(
            _MEANING_WORTH * (_USUAL_COSINE if vector is None else vector @ embedding)
        )


@cache
def _tags_in(space_id: str) -> dict[str, np.ndarray]:
    space = load_embedding_space()
    return dict(zip(space.tags, space.tag_vectors, strict=True)) if space.id == space_id else {}


def _by_meaning(embedding: np.ndarray, index: Index, viewer: Viewer, own: set[str]) -> list[str]:
    """The site's commonest tags that describe the sound; or Freesound's, if it has none yet."""
    counter = counting.Counter(index.items, viewer, EVERYTHING)
    tags = counter.facet(EVERYTHING, schema.TAG, _VOCABULARY)().keys() - own
    known, cosines = _tags_in(identity().space), {}
    for tag in tags or known.keys() - own:
        words = tag.replace("-", " ")
        if (
            vector := known[words] if words in known else descriptions.vector_of(words)
        ) is not None:
            cosines[tag] = float(vector @ embedding)
    return [
        tag
        for tag in sorted(cosines, key=lambda t: (-cosines[t], t))
        if cosines[tag] > _LEAST_COSINE
    ]
