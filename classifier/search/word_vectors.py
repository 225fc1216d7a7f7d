"""The embeddings of the words that people title sounds with, so that a search need not make them.

They tell whether a sound's own words mean what a query does: `moo` is near `cow`, but not `lion`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from classifier.models import archive
from classifier.models.similarity import unit
from classifier.search import lexicon, words

WORDS_FILE = "words.npz"
_LEAST_USES, _SHORTEST = 2, 3


@dataclass(frozen=True)
class WordVectors:
    rows: dict[str, int]
    """From a stem to its row of `vectors`."""
    vectors: np.ndarray


def common_words(texts: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """From titles with their tags: the commonest English word of each stem that recurs."""
    # A pack's sounds often have the same tags, and then count as one.
    distinct = {frozenset(tags): title for title, tags in reversed(list(texts))}
    uses = Counter(
        word
        for tags, title in distinct.items()
        for word in {*re.findall("[a-z]+", words.without_extension(title).lower()), *tags}
        if len(word) >= _SHORTEST and word.isalpha() and lexicon.is_english(word)
    )
    recurring = sorted((w for w in uses if uses[w] >= _LEAST_USES), key=lambda w: (uses[w], w))
    return sorted({words.stem(word): word for word in recurring}.values())


def pack(space_id: str, vocabulary: Sequence[str], vectors: np.ndarray) -> bytes:
    manifest = {"space": space_id, "stems": list(map(words.stem, vocabulary))}
    rounded = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    return archive.pack("word vectors", manifest, {"vectors": rounded})


def is_title_word(word: str) -> bool:
    """Whether people name sounds with it."""
    return lexicon.is_common(word) and words.stem(word) in _shipped()[1].rows


def load_word_vectors(space_id: str) -> WordVectors | None:
    """They ship for the default encoder alone."""
    space, vectors = _shipped()
    return vectors if space == space_id else None


@cache
def _shipped() -> tuple[str, WordVectors]:
    stored = archive.unpack("word vectors", archive.read_file(archive.SHIPPED_CLAP, WORDS_FILE))
    rows = {stem: row for row, stem in enumerate(stored.manifest["stems"])}
    vectors = unit(stored.arrays["vectors"].astype(np.float32))
    return stored.manifest["space"], WordVectors(rows, vectors)
