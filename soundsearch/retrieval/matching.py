"""A query's words as conditions for an engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from classifier.search import lexicon, words
from classifier.search.query import Mode, Query, Token
from classifier.search.terms import Term, Terms, choices
from classifier.search.variants import Spelling
from classifier.taxonomy import labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Pending, Searcher
from soundsearch.engines.conditions import (
    NOTHING,
    Condition,
    Has,
    Key,
    Labels,
    Not,
    Phrase,
    Points,
    Prefix,
    all_of,
    any_of,
)
from soundsearch.indexing.snapshots import field_key, tag_value
from soundsearch.retrieval.parsing import vocabulary
from soundsearch.sources import fields

_MOST_WORDS, _SHORTEST_PART = 8, 4
_MOST_RANKED = 24
_PROMINENT = (schema.TAG_TERMS, schema.TITLE_TERMS)


@dataclass(frozen=True)
class Words:
    terms: Terms
    is_literal: bool = False

    @classmethod
    def of(cls, query: Query, *, literal: bool = False) -> "Words":
        return cls(Terms(query, vocabulary().synonyms), literal or query.mode is Mode.BASELINE)

    def with_compounds(self, searcher: Searcher) -> Pending["Words"]:
        """A word then also matches `thunderstorm` for `thunder`, but not `window` for `wind`."""
        tokens = (*self.query.with_class_word[:_MOST_WORDS], *self.query.excluded[:_MOST_WORDS])
        plain = {words.fold(t.text) for t in tokens if t.text.isalpha() and not self.is_literal}
        asked = {word: searcher.words_from(word) for word in plain if len(word) >= _SHORTEST_PART}

        def result() -> Words:
            found = {
                s: [w for w in each.result() if _is_compound(s, w)] for s, each in asked.items()
            }
            return replace(self, terms=replace(self.terms, compounds=found))

        return Pending(result)

    @property
    def query(self) -> Query:
        return self.terms.query

    @cached_property
    def all(self) -> Condition:
        return self.matches(self.query.with_class_word)

    def matches(self, tokens: Iterable[Token]) -> Condition:
        """The text has every one of these, or one of each run that `OR` joins."""
        return all_of(*(any_of(*map(self.has, choice)) for choice in choices(tokens)))

    def has(self, token: Token) -> Condition:
        if token.field == schema.TAG:
            return Has(schema.TAG, (tag_value(token.text),))
        if token.field:
            values = sorted(fields.declared()[token.field].spellings(token.text))
            return Has(schema.NAMES, tuple(field_key(token.field, value) for value in values))
        return having(self.terms.of(token))

    @cached_property
    def not_excluded(self) -> Condition:
        by_text = (all_of(self.has(t), Not(self.denies(t))) for t in self.query.excluded)
        return all_of(*map(Not, by_text), self.not_in_excluded_class)

    @property
    def not_in_excluded_class(self) -> Condition:
        """To exclude a class's name also leaves out the sounds of that class."""
        names = [] if self.is_literal else map(vocabulary().class_named, self.query.excluded)
        return all_of(*(Not(Labels(labels_in(name))) for name in names if name))

    def denies(self, token: Token) -> Condition:
        """The text says that the sound lacks this, as `rain, no thunder` does."""
        is_exact = self.is_literal or token.field or token.quoted
        return NOTHING if is_exact else having(self.terms.denial(token))

    def prominence(self) -> Key:
        """A rough relevance that any engine can sort all matches by: tags, and then the title."""
        tokens = [token for token in self.query.with_class_word if not token.field][:_MOST_RANKED]
        spellings = [self.terms.of(token).same for token in tokens]
        return tuple(
            Points(1, _spelt(s, where)) for s in spellings for where in (_PROMINENT, _PROMINENT[:1])
        )


def having(term: Term) -> Condition:
    begun = [Prefix(f, term.prefix) for f in (schema.WORDS, schema.OTHER_TERMS) if term.prefix]
    longer = [Has(name, term.compounds) for name in _PROMINENT if term.compounds]
    return any_of(_spelt((*term.same, *term.related), schema.TEXT), *begun, *longer)


def exact_name(text: str) -> tuple[Condition, Condition]:
    """The sounds whose title or other searchable field is this: loosely, and to the letter."""
    strict, loose = words.name_keys(text)
    if not loose:
        return NOTHING, NOTHING
    return Has(schema.NAMES, (strict, loose)), Has(schema.NAMES, (strict,))


def _is_compound(start: str, word: str) -> bool:
    """It goes by the stem, so that a hidden sound's spelling cannot make a visible one match."""
    stem = words.stem(word)
    ending = stem[len(start) :] if stem.startswith(start) else ""
    return any(
        len(e) >= _SHORTEST_PART and e in lexicon.sound_words() for e in (ending, f"{ending}e")
    )


def _spelt(spellings: Sequence[Spelling], text_fields: Sequence[str]) -> Condition:
    def anywhere(stems: words.Phrase) -> Condition:
        kind = Phrase if len(stems) > 1 else Has
        return any_of(*(kind(name, stems) for name in text_fields))

    is_single = [len(spelling) == len(spelling[0]) == 1 for spelling in spellings]
    singles = tuple(s[0][0] for s, single in zip(spellings, is_single, strict=True) if single)
    others = [s for s, single in zip(spellings, is_single, strict=True) if not single]
    return any_of(
        *(Has(name, singles) for name in text_fields if singles),
        *(all_of(*map(anywhere, spelling)) for spelling in others),
    )
