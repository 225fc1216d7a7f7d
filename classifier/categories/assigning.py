"""Categories compete for a sound, by its embedding, its text and the moderators' examples.

The constants were tuned on the tuning half of `benchmarks.categories`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from classifier.categories.naming import Namer, Text, named_by, names_in
from classifier.categories.phrases import PhraseVectors
from classifier.categories.tree import Category, Tree, shipped_tree, split
from classifier.models.similarity import unit
from classifier.search import words

RULES_VERSION = 1
"""Raise it when scoring changes, and each site's next reconcile assigns its categories again."""
CENTRING, TEXT_WORTH, SHARPNESS = 0.75, 0.25, 30
"""A score is a cosine, less a part of the phrase's cosine with any sound, plus the text's worth."""
LEAST_CATEGORY, LEAST_PARENT = 0.27, 0.4
"""A sound gets a category or a parent if the softmax of the scores gives it this much."""
SHIPPED_SHARE, SHARED_WORDS_WORTH, LEAST_VOTE, WIDEST_GAP = 0.45, 0.4, 0.29, 0.1
"""For a site's own tree. `Categoriser._through_shipped` says how they are used."""
LEAST_AGREEMENT = 0.25
"""Phrases that are less like those of their shipped namesake mean something else by the name."""
EXAMPLE_WORTH, COUNTEREXAMPLE_WORTH, ALIKE = 0.18, 0.2, (0.55, 0.9)
"""A corrected sound's pull on another grows over this range of their cosine."""
MOST_PULL = 2.5
"""Several corrections pull more than one, up to this many times as much."""


@dataclass(frozen=True)
class Examples:
    """Corrected sounds."""

    vectors: np.ndarray
    right: Sequence[str]
    wrong: Sequence[str]
    """For each, the path or the parent that it was given, and that it lost. Either may be empty."""


class Categoriser:
    def __init__(self, tree: Tree, phrases: PhraseVectors) -> None:
        self.tree = tree
        own = [phrases.of(list(category.phrases)) for category in tree.categories]
        # A category is as near as its nearest phrase. Each phrase leans towards the others.
        self._vectors = np.concatenate([unit(each + unit(each.mean(axis=0))) for each in own])
        self._offsets = CENTRING * self._vectors @ phrases.centre
        self._starts = np.cumsum([0, *map(len, own)])[:-1]
        parents = np.array([category.parent for category in tree.categories])
        self._is_under = (parents[:, None] == np.array(tree.parents)).astype(np.float32)
        self._shipped = None if tree is shipped_tree() else Categoriser(shipped_tree(), phrases)
        if self._shipped:
            self._namer, self._likeness = _linked_to_shipped(tree, phrases)
        else:
            self._namer = Namer(tree)

    def paths(
        self, vectors: np.ndarray, texts: Sequence[Text], examples: Examples | None = None
    ) -> list[str]:
        """Each sound's category. If that is doubtful, its parent alone, or else an empty string."""
        scores = self._by_sound(vectors) + TEXT_WORTH * self._namer.scores(texts)
        pulls, fits = self._by_examples(vectors, examples), np.ones(len(vectors), bool)
        if self._shipped:
            scores, fits = self._through_shipped(vectors, texts, scores, pulls)
        shares = _softmax(scores + pulls)
        of_parents = shares @ self._is_under
        best, parents = shares.argmax(axis=1).tolist(), of_parents.argmax(axis=1).tolist()
        has_category = (fits & (shares.max(axis=1) >= LEAST_CATEGORY)).tolist()
        has_parent = (fits & (of_parents.max(axis=1) >= LEAST_PARENT)).tolist()
        paths = list(self.tree.by_path)
        otherwise = np.where(has_parent, np.array(self.tree.parents)[parents], "").tolist()
        return [paths[best[n]] if has_category[n] else otherwise[n] for n in range(len(vectors))]

    def _by_sound(self, vectors: np.ndarray) -> np.ndarray:
        scores = self._vectors @ vectors.T - self._offsets[:, None]
        return np.maximum.reduceat(scores, self._starts).T

    def _by_examples(self, vectors: np.ndarray, examples: Examples | None) -> np.ndarray:
        found = np.zeros((len(self.tree.categories), len(vectors)), np.float32)
        if examples is None or not len(examples.vectors):
            return found.T
        pulls = np.clip((examples.vectors @ vectors.T - ALIKE[0]) / (ALIKE[1] - ALIKE[0]), 0, 1)
        for paths, worth in (
            (examples.right, EXAMPLE_WORTH),
            (examples.wrong, -COUNTEREXAMPLE_WORTH),
        ):
            given = np.array(paths)
            for path in set(paths) - {""}:
                columns = [
                    n for n, own in enumerate(self.tree.by_path) if path in (own, split(own)[0])
                ]
                found[columns] += worth * np.minimum(
                    np.linalg.norm(pulls[given == path], axis=0), MOST_PULL
                )
        return found.T

    def _through_shipped(
        self, vectors: np.ndarray, texts: Sequence[Text], own: np.ndarray, pulls: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The encoder hears `a cow mooing` far better than `an animal`, and knows that they agree.

        So a sound's shipped categories vote for the site's that are like them. A sound fits none of
        the site's if none gets a fair vote, and none is about as near as the best shipped one.
        """
        assert self._shipped
        shipped = self._shipped._by_sound(vectors)
        votes = _softmax(shipped + TEXT_WORTH * self._shipped._namer.scores(texts)) @ self._likeness
        scores = (1 - SHIPPED_SHARE) * own + SHIPPED_SHARE * votes
        is_near = (own + pulls).max(axis=1) >= shipped.max(axis=1) - WIDEST_GAP
        return scores, is_near | (votes.max(axis=1) >= LEAST_VOTE)


def _linked_to_shipped(tree: Tree, phrases: PhraseVectors) -> tuple[Namer, np.ndarray]:
    """How text names a site's categories, and how like them each shipped category is."""
    shipped = shipped_tree().categories
    meanings = unit(
        np.array([phrases.of(list(c.phrases)).mean(axis=0) for c in shipped])
        + phrases.of([c.parent for c in shipped]) / 2
    )
    centred = meanings - CENTRING * meanings.mean(axis=0)

    def likeness(texts: Sequence[str]) -> np.ndarray:
        return (centred @ phrases.of(list(texts)).T).max(axis=1)

    own = [_without_homonyms(c, likeness(c.phrases)) for c in tree.categories]
    by_meaning = [
        likeness([new.name, *new.phrases] if new == old else new.phrases)
        for old, new in zip(tree.categories, own, strict=True)
    ]
    texts = [
        Text(words.index_terms([c.parent, c.name]), words.index_terms([*c.phrases, *c.words]))
        for c in shipped
    ]
    namer = Namer(Tree(tuple(own)))
    return namer, np.array(by_meaning).T + SHARED_WORDS_WORTH * namer.scores(texts)


def _without_homonyms(category: Category, likeness: np.ndarray) -> Category:
    """A site's `Wind` may be flutes, whereas a title's `wind` is mostly the weather."""
    by_path = dict(zip(shipped_tree().by_path, likeness, strict=True))
    names = names_in(category.name)
    kept = [
        name
        for name in names
        if max((by_path[p] for p in named_by(name, shipped_tree())), default=1) >= LEAST_AGREEMENT
    ]
    return category if kept == names else replace(category, name="/".join(kept))


def _softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(SHARPNESS * (scores - scores.max(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True)
