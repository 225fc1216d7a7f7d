"""Which words are English, and which English words a misspelt one is near."""

from functools import cache

from spellchecker import SpellChecker

from classifier.encoder.space import load_embedding_space
from classifier.search import words

_RAREST = 50
"""The dictionary gives this frequency to the words that its corpus lacks."""


def is_english(word: str) -> bool:
    """The words of sound design count too, such as `synth`."""
    return (plain := words.fold(word)) in sound_words() or plain in _dictionary()


def is_common(word: str) -> bool:
    return word in sound_words() or _dictionary()[word] > _RAREST


def near_words(word: str) -> list[str]:
    """The usual ones that are one edit away: words for sounds first, and then the commonest."""
    dictionary = _dictionary()
    edits = dictionary.edit_distance_1(word) - {word}
    near = filter(is_common, edits)
    return sorted(near, key=lambda each: (each not in sound_words(), -dictionary[each], each))


@cache
def sound_words() -> frozenset[str]:
    return frozenset(load_embedding_space().tags)


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()
