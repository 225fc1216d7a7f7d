"""Make sense of words that no visible sound has: half words, and misspelt ones."""

from dataclasses import dataclass, replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from classifier.encoder.space import load_embedding_space
from soundsearch.engines import schema
from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import EVERYTHING, Has
from soundsearch.retrieval import descriptions
from soundsearch.retrieval.query import Reading, Token, written
from soundsearch.retrieval.visibility import Viewer
from soundsearch.retrieval.words import Words
from soundsearch.text import words
from soundsearch.text.vocabulary import CLASSES

_SHORTEST_HALF, _SHORTEST_MISSPELT, _SHORTEST_WITH_TWO_MISTAKES = 3, 4, 8
_SHORTEST_PART = 4
_MOST_WORDS, _CANDIDATES, _COMPOUNDS = 8, 5, 20


@dataclass(frozen=True)
class Spelt:
    words: Words
    unknown: tuple[Token, ...] = ()
    """The words that no visible sound has."""
    corrected: str | None = None
    """Another query, to search for in its place."""


def spelt(reading: Reading, searcher: Searcher, viewer: Viewer) -> Spelt:
    tokens = reading.with_class_word
    plain = [t for t in tokens[:_MOST_WORDS] if t.is_free and t.text.isalpha()]
    found = Words(tokens, compounds={t: _compounds(t, searcher) for t in plain})
    if not plain or viewer.sees_any(searcher, found.matches(reading.required or tokens)):
        return Spelt(found)
    suspects = (token for token in plain if token is not reading.class_word)
    unknown = [token for token in suspects if not viewer.sees_any(searcher, found.has(token))]
    # A real word that the text lacks may still be found by sound, and means what it says.
    odd = [token for token in unknown if not descriptions.is_english(token.text)]
    halves = frozenset(
        token
        for token in unknown
        if len(token.text) >= _SHORTEST_HALF + 2 * (token not in odd)
        and viewer.sees_any(searcher, Words([], frozenset([token])).has(token))
    )
    better = {
        t: word for t in odd if t not in halves and (word := _correction(t, searcher, viewer))
    }
    # A guess stands only if the text then matches. `hoovering a rug` is not about hovering.
    guessed = [replace(t, text=better.get(t, t.text)) for t in reading.required or tokens]
    if not (halves or better) or not viewer.sees_any(searcher, Words(guessed, halves).matches()):
        is_class = [t for t, word in better.items() if t.after_plus and word in CLASSES]
        halves, better = frozenset(), {token: better[token] for token in is_class}
    retyped = [replace(t, typed=better.get(t, t.typed)) for t in reading.typed]
    return Spelt(
        replace(found, half_words=halves),
        tuple(token for token in unknown if token not in halves),
        written(retyped, with_plus=True) if better else None,
    )


def _compounds(token: Token, searcher: Searcher) -> list[str]:
    """`thunderstorm` for `thunder`, but not `window` for `wind`."""
    if len(word := words.fold(token.text)) < _SHORTEST_PART:
        return []
    longer = searcher.completions(EVERYTHING, word, _COMPOUNDS, 0)
    endings = {each: each.removeprefix(word) for each in longer}
    return [each for each, end in endings.items() if len(end) >= _SHORTEST_PART and end in _parts()]


@cache
def _parts() -> frozenset[str]:
    """The words that a compound may end in: common tags of sounds."""
    return frozenset(load_embedding_space().tags)


def _correction(token: Token, searcher: Searcher, viewer: Viewer) -> str | None:
    word = words.fold(token.text)
    if len(word) < _SHORTEST_MISSPELT:
        return None
    edits = 2 if len(word) >= _SHORTEST_WITH_TWO_MISTAKES else 1
    if token.after_plus:
        near = process.extractOne(word, list(CLASSES), scorer=OSA.distance, score_cutoff=edits)
        if near:
            return str(near[0])
    for candidate in searcher.near_words(word, edits)[:_CANDIDATES]:
        if viewer.sees_any(searcher, Has(schema.WORDS, (candidate,))):
            return candidate
    return None
