"""Read a typed query as words, exclusions and perhaps a class."""

import re
from dataclasses import dataclass, replace
from enum import Enum

from classifier.taxonomy import labels_in
from soundsearch.text import words
from soundsearch.text.vocabulary import CLASSES, class_words
from soundsearch.text.words import Term

_QUOTES = str.maketrans("“”„«»＂＋", '""""""+')
# A quote that is never closed is only punctuation.
_TOKEN = re.compile(r'(?P<plus>\+)|(?P<minus>(?<!\S)-(?=[\w"]))?(?:"(?P<phrase>[^"]*)"|[^\s+]+)')
_EXTENSION = re.compile(r"(?<=\w)\.(wav|aiff?|flac|mp3|ogg|opus|m4a|aac|caf|wv|w64|au)$", re.I)
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "with"}


class Mode(str, Enum):
    TEXT = "text"
    """Text relevance, or the whole library if there are no words."""
    CLASS = "class"
    """Only sounds of the class, by probability."""
    BLENDED = "blended"
    """Sounds of the class together with sounds that have the class word in their text."""
    BASELINE = "baseline"
    """Every word required, most downloaded first."""
    NOTHING = "nothing"
    """Something was typed, but no word."""


@dataclass(frozen=True)
class Token:
    typed: str
    term: Term
    excluded: bool
    quoted: bool
    after_plus: bool

    @property
    def is_plain(self) -> bool:
        return not (self.excluded or self.quoted) and len(self.term.stems) == 1


@dataclass(frozen=True)
class Reading:
    mode: Mode
    tokens: tuple[Token, ...]
    """Without the class word, if there is one."""
    heard: str | None = None
    """The class asked for."""
    class_word: Token | None = None
    in_order: words.Phrase = ()
    """Every wanted stem as typed. Text that has them in this order ranks higher."""

    @property
    def text(self) -> str:
        return " ".join(token.typed for token in self.tokens)

    @property
    def required(self) -> list[Term]:
        wanted = [token for token in self.tokens if not token.excluded]
        major = [token for token in wanted if words.fold(token.typed) not in _MINOR_WORDS]
        if self.mode is Mode.BASELINE or not (major or self.mode is Mode.BLENDED):
            major = wanted
        return list(dict.fromkeys(token.term for token in major))

    @property
    def with_class_word(self) -> list[Term]:
        return [*self.required, self.class_word.term] if self.class_word else self.required

    @property
    def excluded(self) -> list[Term]:
        return [token.term for token in self.tokens if token.excluded]


def read(
    query: str, *, event: str | None = None, literal: bool = False, baseline: bool = False
) -> Reading:
    tokens = _tokens(query)
    in_order = tuple(stem for t in tokens if not t.excluded for stem in t.term.stems)
    plain = Reading(Mode.TEXT, tokens, event or None, in_order=in_order)
    if query.strip() and not tokens:
        return replace(plain, mode=Mode.NOTHING)
    if baseline:
        return replace(plain, mode=Mode.BASELINE)
    found = None if literal else _find_class(tokens)
    if found is None:
        return replace(plain, mode=Mode.CLASS) if event else plain
    mode, word, heard = found
    if event and (word.after_plus or (mode is Mode.BLENDED and event == heard)):
        mode, heard = Mode.CLASS, event
    elif event and not (mode is Mode.BLENDED and heard in labels_in(event)):
        return replace(plain, mode=Mode.CLASS)  # Beside another class, the word is only a word.
    rest = tuple(token for token in tokens if token is not word)
    return replace(plain, mode=mode, tokens=rest, heard=heard, class_word=word)


def _find_class(tokens: tuple[Token, ...]) -> tuple[Mode, Token, str] | None:
    wanted = [token for token in tokens if not token.excluded]
    in_free_text = class_words()
    named = in_free_text | {words.stem(name): name for name in CLASSES}
    candidates = [(token, token.term.stems[0]) for token in reversed(wanted) if token.is_plain]
    for token, stem in candidates:
        if token.after_plus and stem in named:
            return Mode.CLASS, token, named[stem]
    for token, stem in candidates:
        # Names only: "slam" alone must still find what is called a slam, and "winding" clocks.
        is_alone = len(wanted) == 1 and words.fold(token.typed) in _spellings(named.get(stem))
        is_before_plus = token is wanted[0] and len(wanted) > 1 and wanted[1].after_plus
        if is_alone or (is_before_plus and stem in named):
            return Mode.CLASS, token, named[stem]
    for token, stem in candidates:
        if stem in in_free_text:
            return Mode.BLENDED, token, in_free_text[stem]
    return None


def _spellings(name: str | None) -> tuple[str, ...]:
    return (name, f"{name}s", f"{name}es") if name else ()


def _tokens(query: str) -> tuple[Token, ...]:
    tokens, after_plus = [], False
    for match in _TOKEN.finditer(query.translate(_QUOTES)):
        quoted = match["phrase"] is not None
        # Sites often drop a file's extension from its title.
        term = words.phrase(match["phrase"]) if quoted else words.term(_EXTENSION.sub("", match[0]))
        if term:
            tokens.append(Token(match[0], term, bool(match["minus"]), quoted, after_plus))
        after_plus = bool(match["plus"])
    return tuple(tokens)
