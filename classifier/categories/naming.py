"""How far a sound's title and tags name each category."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from classifier.categories.tree import Category, Tree
from classifier.search import words

_TAG_WORTH, _FURTHER_WORD_WORTH = 0.7, 0.3
_MINOR = "a an the of on in with and or at to for from its into over being one single person sound "
_MINOR_STEMS = frozenset(map(words.stem, f"{_MINOR} some someone several other".split()))


class Text(NamedTuple):
    """Stems, as `words.index_terms` gives them."""

    title: Collection[str] = ()
    tags: Collection[str] = ()


class Namer:
    def __init__(self, tree: Tree) -> None:
        terms = [(n, *term) for n, c in enumerate(tree.categories) for term in _terms(c)]
        uses = Counter(stem for _, stem in {(n, stem) for n, stems, _ in terms for stem in stems})
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, (_, stems, _) in enumerate(terms):
            # A word that few categories have counts the most.
            weights = {stem: uses[stem] ** -0.5 for stem in stems}
            for stem, weight in weights.items():
                self._postings[stem].append((number, weight / sum(weights.values())))
        self._size = len(tree.categories)
        self._owners = np.array([owner for owner, *_ in terms], int)
        # Half of a phrase says something, but half of a name, as in `Hot` or `Big`, says little.
        self._powers = np.array([2 if is_name else 1 for *_, is_name in terms])
        # `Washing machine` must outweigh `machine`.
        is_long = np.array([is_name and len(stems) > 1 for _, stems, is_name in terms], bool)
        self._worths = 1 + _FURTHER_WORD_WORTH * is_long

    def scores(self, texts: Sequence[Text]) -> np.ndarray:
        """A row for each text. About 1 if it has a category's name, or one of its phrases."""
        shares: dict[tuple[int, int], float] = defaultdict(float)
        for row, (title, tags) in enumerate(texts):
            for stem in self._postings.keys() & {*title, *tags}:
                worth = 1 if stem in title else _TAG_WORTH
                for term, weight in self._postings[stem]:
                    shares[row, term] += worth * weight
        rows, terms = np.array(list(shares), int).reshape(-1, 2).T
        values = np.fromiter(shares.values(), float) ** self._powers[terms] * self._worths[terms]
        found = np.zeros((len(texts), self._size), np.float32)
        np.maximum.at(found, (rows, self._owners[terms]), values.astype(np.float32))
        return found


def named_by(text: str, tree: Tree) -> tuple[str, ...]:
    """The paths of the categories that some words have a whole name of."""
    stems = set(words.name_stems(text))
    return tuple(dict.fromkeys(path for name, path in _names(tree) if name <= stems))


def names_in(name: str) -> list[str]:
    """`Piano / Keyboard` is two names."""
    return re.split(r"[/,]| and ", name)


def moves(old: Tree, new: Tree) -> dict[str, str]:
    """The categories that have gone to another parent, with their name and some of their phrase."""
    found: dict[str, str] = {}
    for each in (c for c in old.categories if not new.find(c.path)):
        paths = new.find(each.name)
        if len(paths) == 1 and (twin := new.by_path.get(paths[0])):
            before, after = (_stems(" ".join(c.phrases)) for c in (each, twin))
            # The name alone shows nothing, as in `a wind instrument`, unless it is all there is.
            found |= {each.path: twin.path} if before & (after - _stems(each.name) or after) else {}
    return found


def _stems(text: str) -> frozenset[str]:
    return frozenset(words.name_stems(text)) - _MINOR_STEMS


@lru_cache(maxsize=2)
def _names(tree: Tree) -> list[tuple[frozenset[str], str]]:
    return [(stems, c.path) for c in tree.categories for stems, is_name in _terms(c) if is_name]


def _terms(category: Category) -> Iterator[tuple[frozenset[str], bool]]:
    """The stems of each way to say it, and whether that is a name rather than a phrase."""
    names = [*names_in(category.name), *category.words]
    for texts, is_name in ((names, True), (category.phrases, False)):
        yield from ((each, is_name) for each in map(_stems, texts) if each)
