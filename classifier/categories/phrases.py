"""The embeddings of a tree's phrases. For the default encoder, the shipped tree's ship too."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from classifier.categories.tree import Tree, shipped_tree
from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.encoder.text import embed_phrases
from classifier.models import archive
from classifier.models.similarity import DIMENSIONS
from classifier.search import words

PHRASES_FILE = "categories.npz"


@dataclass(frozen=True, eq=False)
class PhraseVectors:
    space: str
    vectors: dict[str, np.ndarray]
    centre: np.ndarray
    """The mean embedding of many kinds of sound, which shows the phrases that are near anything."""

    def of(self, texts: list[str]) -> np.ndarray:
        return np.array([self.vectors[words.fold(text)] for text in texts])

    def to_bytes(self) -> bytes:
        arrays = {"vectors": np.array([*self.vectors.values()], np.float16), "centre": self.centre}
        return archive.pack("phrases", {"space": self.space, "texts": list(self.vectors)}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PhraseVectors":
        stored = archive.unpack("phrases", data)
        vectors = zip(stored.manifest["texts"], stored.arrays["vectors"].astype("f4"), strict=True)
        return cls(stored.manifest["space"], dict(vectors), stored.arrays["centre"])


@cache
def shipped_phrases() -> PhraseVectors:
    return PhraseVectors.from_bytes(archive.read_file(archive.SHIPPED_CLAP, PHRASES_FILE))


def texts_of(tree: Tree) -> list[str]:
    """Any other tree is judged with the help of the shipped one, so it needs those phrases too."""
    found = [*shipped_tree().parents, *(p for c in shipped_tree().categories for p in c.phrases)]
    if tree is not shipped_tree():
        found += [text for c in tree.categories for text in (c.name, *c.phrases)]
    return list(dict.fromkeys(map(words.fold, found)))


def embed_tree(tree: Tree, encoder: Encoder, known: PhraseVectors | None = None) -> PhraseVectors:
    """It embeds only what `known` and the shipped file lack."""
    space, texts = space_of(encoder), texts_of(tree)
    usable = [each for each in (known, shipped_phrases()) if each and each.space == space.id]
    vectors = {text: vector for each in usable for text, vector in each.vectors.items()}
    if new := [text for text in texts if text not in vectors]:
        vectors.update(zip(new, space.project(embed_phrases(encoder, new)), strict=True))
    centre = usable[-1].centre if usable else np.zeros(DIMENSIONS, np.float32)
    return PhraseVectors(space.id, {text: vectors[text] for text in texts}, centre)
