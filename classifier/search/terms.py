"""What a query's words look for in a text, and what they say about the sound."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice, pairwise, product

from classifier.search import lexicon, variants, words
from classifier.search.query import NEGATIONS, Query, Token
from classifier.search.variants import Spelling

# A longer query is pasted text. It gets no variants, and only its first words are scored.
_MOST_WITH_VARIANTS, _MOST_SCORED = 12, 24
_MOST_ALTERNATIVES, _MOST_HEARD_EXCLUSIONS = 10, 6
_LONGER_DENIALS = ("not a", "without a", "without any", "without the")
_UNITS = {"bpm", "hz", "khz", "db"}


@dataclass(frozen=True)
class Term:
    """A text has it if it has any one of its spellings."""

    same: tuple[Spelling, ...]
    related: tuple[Spelling, ...] = ()
    """Synonyms, which score less than the word itself."""
    prefix: str = ""
    is_code: bool = False
    """Whether it is a note, a number or the like, which the encoder cannot hear."""
    compounds: tuple[str, ...] = ()
    """The stems of longer words that begin with it. In tags and titles, they count as synonyms."""


@dataclass(frozen=True)
class Alternative:
    """One of the readings that `OR` leaves. Most queries have only one."""

    terms: tuple[Term, ...]
    pairs: tuple[Term, ...]
    """Each two words that were typed in a row."""
    description: str
    """The words for the encoder. Empty if there is nothing to hear."""
    is_english: bool


@dataclass(frozen=True)
class Terms:
    """Makes the terms of one query."""

    query: Query
    synonyms: Sequence[Sequence[str]] = ()
    compounds: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a folded word, the library's longer words that begin with it and are compounds."""

    def of(self, token: Token, around: Sequence[Token] | None = None) -> Term:
        around = self.query.with_class_word if around is None else around
        if token.quoted:
            phrase = words.phrase(token.text)
            return Term(tuple(phrase.alternatives) if phrase else ())
        same, plain = list(variants.same(token.text)), words.fold(token.text)
        is_code = is_a_code(token.text)
        if len(around) > _MOST_WITH_VARIANTS:
            return Term(tuple(same[:1]), prefix=plain * token.is_prefix, is_code=is_code)
        for pair in pairwise(around):
            if token in pair and all(each.is_free for each in pair) and not pair[1].after_or:
                same += filter(None, [variants.joined(pair[0].text, pair[1].text)])
        related = () if token.is_prefix else tuple(variants.related(token.text, self.synonyms))
        compounds = tuple(dict.fromkeys(map(words.stem, self.compounds.get(plain, ()))))
        return Term(tuple(same), related, plain * token.is_prefix, is_code, compounds)

    def denial(self, token: Token) -> Term:
        """A text that says `no thunder` has the word, and lacks the thing."""
        start, leads = token.stems[:1], (*NEGATIONS, *_LONGER_DENIALS)
        spellings: list[Spelling] = [(words.name_stems(lead) + start,) for lead in leads]
        spellings += [(words.name_stems(no), ("or", *start)) for no in ("no", "without")]
        # What was typed as a negation may be part of a title, as in `This Is Not a Love Song`.
        if (typed := words.name_stems(token.typed))[0] in map(words.stem, NEGATIONS):
            spellings.append((typed,))
        return Term(tuple(spellings))

    def exclusions(self) -> list[Alternative]:
        """What the searcher does not want to hear. The encoder would only guess at a name."""
        parts = (token.parts for token in self.query.excluded[:_MOST_HEARD_EXCLUSIONS])
        found = (
            Alternative(tuple(self.of(p, each) for p in each), (), *_described(each))
            for each in parts
        )
        return [each for each in found if each.is_english]

    def alternatives(self) -> list[Alternative]:
        wanted = choices(token for token in self.query.typed if not token.excluded)
        is_few = math.prod(map(len, wanted)) <= _MOST_ALTERNATIVES
        # Of too many combinations, take those that give each choice a turn.
        readings = product(*wanted) if is_few else zip(*map(cycle, wanted), strict=True)
        return list(map(self._alternative, islice(readings, _MOST_ALTERNATIVES)))

    def _alternative(self, tokens: Sequence[Token]) -> Alternative:
        query = self.query
        parts = {token: token.parts for token in tokens if not token.field}
        typed = [part for each in parts.values() for part in each][:_MOST_SCORED]
        scored = [
            p for token, each in parts.items() if token in query.with_class_word for p in each
        ]
        scored = scored[:_MOST_SCORED]
        pairs = [Term(((first.stems + second.stems,),)) for first, second in pairwise(typed)]
        pairs += [self.denial(token) for token in query.excluded[:_MOST_SCORED]]
        is_described = any(token not in query.demands for token in query.with_class_word)
        heard = [part for each in parts.values() for part in each if is_described]
        terms = tuple(self.of(part, scored) for part in scored)
        return Alternative(terms, tuple(pairs), *_described(heard))


def _described(tokens: Iterable[Token]) -> tuple[str, bool]:
    """The words as a text for the encoder, and whether any of them is English."""
    audible = [t for t in tokens if t.is_free and not is_a_code(t.text) and _has_latin(t.text)]
    major = [word for token in audible if not token.is_minor for word in words.split(token.text)]
    if not major:
        return "", False
    return " ".join(words.fold(token.text) for token in audible), any(
        map(lexicon.is_english, major)
    )


def choices(tokens: Iterable[Token]) -> list[list[Token]]:
    """Each run of tokens that `OR` joins, and each other token by itself."""
    found: list[list[Token]] = []
    for token in tokens:
        found += [] if token.after_or and found else [[]]
        found[-1].append(token)
    return found


def is_a_code(word: str) -> bool:
    return variants.is_note(word) or any(map(str.isdigit, word)) or words.fold(word) in _UNITS


def _has_latin(word: str) -> bool:
    return any(letter.isascii() and letter.isalpha() for letter in words.fold(word))
