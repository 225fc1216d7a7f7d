"""Parse a typed query into words, exclusions, fields and perhaps a class."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from classifier.search import variants, words

_QUOTES = str.maketrans("“”„«»＂＋", '""""""+')
# A quote that is never closed is only punctuation.
_TOKEN = re.compile(
    r'(?P<plus>\+)|(?P<minus>(?<!\S)-(?=[\w"]))?(?:(?P<field>\w+):(?=[^\s+]))?'
    r'(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s+]+))'
)
_SEPARATORS = re.compile(r"[\s_,()\[\]/-]+")
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "with"}
_FILLER = {"sound", "sounds", "effect", "effects", "sfx", "audio"}
NEGATIONS = ("no", "not", "without", "except", "excluding")
_FURTHER_EXCLUSION = {"or", "nor", "and"}
_BEFORE_NEGATION = {"but", "and", "with"}
_AFTER_NEGATION = {"any", "much"}
_AROUND_WORDS = ",()[]"


@dataclass(frozen=True)
class Vocabulary:
    """What words mean on one site. A folder of files has none of this."""

    fields: Collection[str] = ()
    classes: Collection[str] = ()
    class_words: Mapping[str, str] = field(default_factory=dict)
    """From a stem to the class that it suggests among other words."""
    synonyms: Sequence[Sequence[str]] = ()

    def class_named(self, token: "Token") -> str | None:
        """Only by its name: `slam` must still find what is called a slam, and `winding` clocks."""
        text = words.fold(token.text)
        names = (name for name in self.classes if text in (name, f"{name}s", f"{name}es"))
        return next(names, None) if token.is_plain else None


class Mode(str, Enum):
    TEXT = "text"
    """The words, in the text or in the sound; or the whole library if there are no words."""
    CLASS = "class"
    """Sounds of the class, by probability. For a class name alone, its text matches follow."""
    BLENDED = "blended"
    """As `TEXT`, and one of the words also suggests a class."""
    BASELINE = "baseline"
    """Every word required, most downloaded first."""
    NOTHING = "nothing"
    """Something was typed, but no word."""


@dataclass(frozen=True)
class Token:
    typed: str
    text: str
    """Without its minus or negation, field name, quotes, star or file extension."""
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
    def is_plain(self) -> bool:
        """Whether it may describe a sound, rather than only demand something of its text."""
        return not (self.quoted or self.field or self.is_prefix)

    @property
    def is_free(self) -> bool:
        return self.is_plain and not self.excluded

    @property
    def parts(self) -> list["Token"]:
        """`dog_bark_C3` is scored and heard as three words."""
        if not self.is_plain or variants.is_note(self.text) or not words.fold(self.text).isascii():
            return [self]
        pieces = filter(None, _SEPARATORS.split(self.text))
        texts = (part for p in pieces for part in ([p] if variants.is_note(p) else words.split(p)))
        return [replace(self, text=text, excluded=False, after_or=False) for text in texts]

    @property
    def is_minor(self) -> bool:
        return self.is_free and words.fold(self.text) in _MINOR_WORDS | _FILLER


@dataclass(frozen=True)
class Query:
    mode: Mode
    tokens: tuple[Token, ...]
    """Without the class word, if there is one."""
    heard: str | None = None
    """The class that the query names or suggests."""
    class_word: Token | None = None
    typed: tuple[Token, ...] = ()
    """All the tokens, in their order."""

    @property
    def text(self) -> str:
        return written(self.tokens)

    @cached_property
    def required(self) -> list[Token]:
        wanted = [token for token in self.tokens if not token.excluded]
        major = [token for token in wanted if not token.is_minor]
        return wanted if self.mode is Mode.BASELINE or not (major or self.class_word) else major

    @cached_property
    def with_class_word(self) -> list[Token]:
        return [token for token in self.typed if token in self.required or token is self.class_word]

    @cached_property
    def demands(self) -> list[Token]:
        """What the text must have, however a sound sounds: phrases, fields and the like."""
        wanted = self.with_class_word
        found = [token for token in wanted if not token.is_free or token in self.before_plus]
        # A choice between a demand and a description is a choice between two demands.
        is_choice = any(token.after_or and token not in self.before_plus for token in wanted)
        return wanted if found and is_choice else found

    @cached_property
    def excluded(self) -> list[Token]:
        return [token for token in self.tokens if token.excluded]

    @property
    def is_class_alone(self) -> bool:
        """As in `wind`, which may be a word of the text too. `+ wind` is only the class."""
        word = self.class_word
        return self.mode is Mode.CLASS and not self.required and bool(word and not word.after_plus)

    @property
    def is_class_filter(self) -> bool:
        """As in `door + impact`, where only sounds of the class are listed."""
        return self.mode is Mode.CLASS and not self.is_class_alone

    @cached_property
    def before_plus(self) -> list[Token]:
        """The words that the text must have, if a description follows them after a plus."""
        is_described = self.mode is Mode.TEXT and any(t.after_plus for t in self.required)
        return [token for token in self.required if not token.after_plus] if is_described else []


def parse(
    text: str, vocabulary: Vocabulary, *, literal: bool = False, baseline: bool = False
) -> Query:
    """With `literal` or `baseline`, no word names a class or negates another."""
    tokens = _tokens(text, vocabulary.fields)
    tokens = tokens if literal or baseline else _with_negations(tokens)
    plain = Query(Mode.TEXT, tokens, typed=tokens)
    if text.strip() and not tokens:
        return replace(plain, mode=Mode.NOTHING)
    if baseline:
        return replace(plain, mode=Mode.BASELINE)
    if literal or (found := _find_class(tokens, vocabulary)) is None:
        return plain
    mode, word, name = found
    rest = tuple(token for token in tokens if token is not word)
    return replace(plain, mode=mode, tokens=rest, heard=name, class_word=word)


def written(tokens: tuple[Token, ...] | list[Token], *, with_plus: bool = False) -> str:
    """A query that reads as these tokens."""
    parts = []
    for number, token in enumerate(tokens):
        is_first_after_plus = token.after_plus and not (number and tokens[number - 1].after_plus)
        parts += ["+"] * (with_plus and is_first_after_plus)
        parts += [*["OR"] * (token.after_or and number > 0), token.typed]
    return " ".join(parts)


def _find_class(
    tokens: tuple[Token, ...], vocabulary: Vocabulary
) -> tuple[Mode, Token, str] | None:
    wanted = [token for token in tokens if not token.excluded]
    has_plus = any(token.after_plus for token in wanted)
    # One of several choices is not the class of every result.
    if any(token.after_or and token.after_plus == has_plus for token in wanted):
        return None
    in_free_text = vocabulary.class_words
    named = {**in_free_text, **{words.stem(name): name for name in vocabulary.classes}}
    stems = {token: token.stems[0] for token in wanted if token.is_free and len(token.stems) == 1}
    if described := [token for token in wanted if token.after_plus]:
        first = wanted[0]
        # More than one word after the plus describes the sound, as in `car + passing by`.
        free = [token for token in described if token.is_free]
        for token in reversed(free):
            is_alone = len(free) == 1 or (vocabulary.class_named(token) and token is free[-1])
            if is_alone and stems.get(token) in named:
                return Mode.CLASS, token, named[stems[token]]
        if wanted[1:] == described and stems.get(first) in named:
            return Mode.CLASS, first, named[stems[first]]
        return None
    if len(wanted) == 1 and (name := vocabulary.class_named(wanted[0])):
        return Mode.CLASS, wanted[0], name
    for token in reversed(stems):
        if stems[token] in in_free_text:
            return Mode.BLENDED, token, in_free_text[stems[token]]
    return None


def _tokens(query: str, fields: Collection[str]) -> tuple[Token, ...]:
    tokens: list[Token] = []
    after_plus = after_or = False
    for match in _TOKEN.finditer(query.translate(_QUOTES)):
        after_plus |= bool(match["plus"])
        if match[0] == "OR" and tokens and not tokens[-1].excluded:
            after_or = True
        elif not match["plus"] and (token := _token(match, fields)).stems:
            is_choice = after_or and not token.excluded
            tokens.append(replace(token, after_plus=after_plus, after_or=is_choice))
            after_or = False
            _join_note(tokens)
    return tuple(tokens)


def _token(match: re.Match[str], fields: Collection[str]) -> Token:
    excluded, quoted = bool(match["minus"]), match["phrase"] is not None
    text = match["phrase"] if quoted else match["word"]
    if (name := (match["field"] or "").lower()) in fields:
        return Token(match[0], text, excluded, quoted, name)
    if name:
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


def _with_negations(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    """Read `rain without thunder or wind` as `rain -thunder -wind`."""
    found: list[Token] = []
    place = 0
    while place < len(tokens):
        if not _negates(tokens, place):
            found.append(tokens[place])
            place += 1
            continue
        lead = [tokens[place]]
        while len(found) > 1 and _word(found[-1]) in _BEFORE_NEGATION:
            lead.insert(0, found.pop())
        place += 1
        while named := _excluded_thing(tokens, place):
            found.append(_exclusion(lead, named))
            place += len(named)
            is_list = place < len(tokens) and _word(tokens[place]) in _FURTHER_EXCLUSION
            lead = list(tokens[place : place + is_list])
            goes_on = is_list or (place < len(tokens) and tokens[place].after_or)
            if not (goes_on or named[-1].typed.endswith(",")):
                break
            if not _excluded_thing(tokens, place + is_list):
                break
            place += is_list
    return tuple(found)


def _negates(tokens: Sequence[Token], place: int) -> bool:
    """Not at the start, as in `No Way Out`, nor at the end, nor before a number, as in `no 5`."""
    token = tokens[place]
    if _word(token) not in NEGATIONS or not (named := _excluded_thing(tokens, place + 1)):
        return False
    if token.text == "NOT" and not all(each.text.isupper() for each in tokens):
        return True
    is_number = _word(token) == "no" and named[0].text[0].isdigit()
    return not is_number and any(not each.excluded for each in tokens[:place])


def _excluded_thing(tokens: Sequence[Token], start: int) -> list[Token]:
    """The words from here that name one thing, such as `car horns`."""
    named: list[Token] = []
    for token in tokens[start:]:
        is_first = all(each.is_minor for each in named)
        is_link = _word(token) in (*NEGATIONS, *_FURTHER_EXCLUSION, *_BEFORE_NEGATION)
        is_apart = token.after_or or not token.is_free or _word(token) in _MINOR_WORDS
        if token.excluded or is_link or token.after_plus != tokens[start - 1].after_plus:
            break
        if not is_first and (is_apart or not named[-1].is_free or named[-1].typed.endswith(",")):
            break
        named.append(token)
    return named if any(_word(token) not in _MINOR_WORDS for token in named) else []


def _exclusion(lead: Sequence[Token], named: Sequence[Token]) -> Token:
    typed = " ".join([*["OR"] * named[0].after_or, *(token.typed for token in (*lead, *named))])
    major = [t for t in named if not (t.is_minor or _word(t) in _AFTER_NEGATION)] or [named[-1]]
    text = " ".join(token.text.strip(_AROUND_WORDS) for token in major)
    return replace(major[-1], typed=typed, text=text, excluded=True, after_or=False)


def _word(token: Token) -> str:
    return words.fold(token.text).strip(_AROUND_WORDS) if token.is_free else ""
