"""Read a typed query as words, exclusions, fields and perhaps a class."""

import re
from dataclasses import dataclass, replace
from enum import Enum

from soundsearch.sources import fields
from soundsearch.text import variants, words
from soundsearch.text.vocabulary import CLASSES, class_words

_QUOTES = str.maketrans("“”„«»＂＋", '""""""+')
# A quote that is never closed is only punctuation.
_TOKEN = re.compile(
    r'(?P<plus>\+)|(?P<minus>(?<!\S)-(?=[\w"]))?(?:(?P<field>\w+):(?=[^\s+]))?'
    r'(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s+]+))'
)
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "with"}
_FILLER = {"sound", "sounds", "effect", "effects", "sfx", "audio"}


class Mode(str, Enum):
    TEXT = "text"
    """The words, in the text or in the sound; or the whole library if there are no words."""
    CLASS = "class"
    """Sounds of the class, by probability. For a class name alone, its text matches follow."""
    BLENDED = "blended"
    """Sounds of the class together with sounds that have the class word in their text."""
    BASELINE = "baseline"
    """Every word required, most downloaded first."""
    NOTHING = "nothing"
    """Something was typed, but no word."""


@dataclass(frozen=True)
class Token:
    typed: str
    text: str
    """Without its minus, field name, quotes, star or file extension."""
    excluded: bool = False
    quoted: bool = False
    field: str | None = None
    is_prefix: bool = False
    after_plus: bool = False
    """Whether a plus comes anywhere before it."""
    after_or: bool = False

    @property
    def stems(self) -> words.Phrase:
        term = words.phrase(self.text)
        return term.stems if term else ()

    @property
    def is_free(self) -> bool:
        """Whether it describes the sound, rather than demanding something of its text."""
        return not (self.excluded or self.quoted or self.field or self.is_prefix)

    @property
    def is_minor(self) -> bool:
        return self.is_free and words.fold(self.text) in _MINOR_WORDS | _FILLER


@dataclass(frozen=True)
class Reading:
    mode: Mode
    tokens: tuple[Token, ...]
    """Without the class word, if there is one."""
    heard: str | None = None
    """The class asked for."""
    class_word: Token | None = None
    typed: tuple[Token, ...] = ()
    """All the tokens, in their order."""

    @property
    def text(self) -> str:
        return written(self.tokens)

    @property
    def required(self) -> list[Token]:
        wanted = [token for token in self.tokens if not token.excluded]
        major = [token for token in wanted if not token.is_minor]
        return wanted if self.mode is Mode.BASELINE or not (major or self.class_word) else major

    @property
    def with_class_word(self) -> list[Token]:
        return [token for token in self.typed if token in self.required or token is self.class_word]

    @property
    def excluded(self) -> list[Token]:
        return [token for token in self.tokens if token.excluded]

    @property
    def is_class_alone(self) -> bool:
        """As in `wind`, which may be a word of the text too. `+ wind` is only the class."""
        word = self.class_word
        return self.mode is Mode.CLASS and not self.required and bool(word and not word.after_plus)

    @property
    def before_plus(self) -> list[Token]:
        """The words that the text must have, if a description follows them after a plus."""
        is_described = self.mode is Mode.TEXT and any(t.after_plus for t in self.required)
        return [token for token in self.required if not token.after_plus] if is_described else []


def read(query: str, *, literal: bool = False, baseline: bool = False) -> Reading:
    tokens = _tokens(query)
    plain = Reading(Mode.TEXT, tokens, typed=tokens)
    if query.strip() and not tokens:
        return replace(plain, mode=Mode.NOTHING)
    if baseline:
        return replace(plain, mode=Mode.BASELINE)
    if literal or (found := _find_class(tokens)) is None:
        return plain
    mode, word, heard = found
    rest = tuple(token for token in tokens if token is not word)
    return replace(plain, mode=mode, tokens=rest, heard=heard, class_word=word)


def written(tokens: tuple[Token, ...] | list[Token], *, with_plus: bool = False) -> str:
    """A query that reads as these tokens."""
    parts = []
    for number, token in enumerate(tokens):
        is_first_after_plus = token.after_plus and not (number and tokens[number - 1].after_plus)
        parts += ["+"] * (with_plus and is_first_after_plus)
        parts += [*["OR"] * (token.after_or and number > 0), token.typed]
    return " ".join(parts)


def class_named(token: Token) -> str | None:
    """Only by its name: `slam` must still find what is called a slam, and `winding` clocks."""
    text = words.fold(token.text)
    is_plain = not (token.quoted or token.field or token.is_prefix)
    return next((n for n in CLASSES if is_plain and text in (n, f"{n}s", f"{n}es")), None)


def _find_class(tokens: tuple[Token, ...]) -> tuple[Mode, Token, str] | None:
    wanted = [token for token in tokens if not token.excluded]
    if any(token.after_or for token in wanted):
        return None
    in_free_text = class_words()
    named = in_free_text | {words.stem(name): name for name in CLASSES}
    stems = {token: token.stems[0] for token in wanted if token.is_free and len(token.stems) == 1}
    if described := [token for token in wanted if token.after_plus]:
        first = wanted[0]
        # More than one word after the plus describes the sound, as in `car + passing by`.
        free = [token for token in described if token.is_free]
        for token in reversed(free):
            is_alone = len(free) == 1 or (class_named(token) and token is free[-1])
            if is_alone and stems.get(token) in named:
                return Mode.CLASS, token, named[stems[token]]
        if wanted[1:] == described and stems.get(first) in named:
            return Mode.CLASS, first, named[stems[first]]
        return None
    if len(wanted) == 1 and (name := class_named(wanted[0])):
        return Mode.CLASS, wanted[0], name
    for token in reversed(stems):
        if stems[token] in in_free_text:
            return Mode.BLENDED, token, in_free_text[stems[token]]
    return None


def _tokens(query: str) -> tuple[Token, ...]:
    tokens: list[Token] = []
    names, after_plus, after_or = {"tag", *fields.declared()}, False, False
    for match in _TOKEN.finditer(query.translate(_QUOTES)):
        after_plus |= bool(match["plus"])
        if match[0] == "OR" and tokens and not tokens[-1].excluded:
            after_or = True
        elif not match["plus"] and (token := _token(match, names)).stems:
            is_choice = after_or and not token.excluded
            tokens.append(replace(token, after_plus=after_plus, after_or=is_choice))
            after_or = False
            _join_note(tokens)
    return tuple(tokens)


def _token(match: re.Match[str], names: set[str]) -> Token:
    excluded, quoted = bool(match["minus"]), match["phrase"] is not None
    text = match["phrase"] if quoted else match["word"]
    if (field := (match["field"] or "").lower()) in names:
        return Token(match[0], text, excluded, quoted, field)
    if field:
        text = f"{match['field']}:{text}"
    if not quoted and text.endswith("*") and text[:-1].isalpha() and len(text) > 2:
        return Token(match[0], text[:-1], excluded, is_prefix=True)
    # Sites often drop a file's extension from its title.
    return Token(match[0], text if quoted else words.without_extension(text), excluded, quoted)


def _join_note(tokens: list[Token]) -> None:
    """`A minor` and `C sharp` are each one thing."""
    if len(tokens) > 1 and tokens[-1].is_free and tokens[-2].is_free and not tokens[-1].after_or:
        first, second = tokens[-2:]
        if variants.is_note(text := f"{first.text} {second.text}"):
            tokens[-2:] = [replace(first, typed=f"{first.typed} {second.typed}", text=text)]
