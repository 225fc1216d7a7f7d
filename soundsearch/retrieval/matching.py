"""A query's words as conditions for an engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from classifier.search import lexicon, words
from classifier.search.query import Mode, Query, Token
from classifier.search.terms import Term, Terms, choices
from classifier.search.variants import Spelling
from classifier.taxonomy import labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import (
    EVERYTHING,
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

_MOST_WORDS, _COMPOUNDS, _SHORTEST_PART = 8, 500, 4
_MOST_RANKED = 24


@dataclass(frozen=True)
class Words:
    terms: Terms
    is_literal: bool = False
    excludes_text: bool = True

    @classmethod
    def of(
        cls, query: Query, searcher: Searcher | None = None, *, literal: bool = False
    ) -> "Words":
        """With a `searcher`, a word also matches the compounds that begin with it."""
        is_literal, compounds = literal or query.mode is Mode.BASELINE, {}
        if searcher and not is_literal:
            tokens = (*query.with_class_word[:_MOST_WORDS], *query.excluded[:_MOST_WORDS])
            plain = {words.fold(token.text) for token in tokens if token.text.isalpha()}
            compounds = {word: _compounds(word, searcher) for word in plain}
        return cls(Terms(query, vocabulary().synonyms, compounds), is_literal)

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
        """To exclude a class's name also leaves out the sounds of that class."""
        excluded = self.query.excluded
        names = [] if self.is_literal else filter(None, map(vocabulary().class_named, excluded))
        unwanted = [
            all_of(self.has(t), Not(self.denies(t))) for t in excluded if self.excludes_text
        ]
        return all_of(*map(Not, [*unwanted, *(Labels(labels_in(name)) for name in names)]))

    def denies(self, token: Token) -> Condition:
        """The text says that the sound lacks this, as `rain, no thunder` does."""
        is_exact = self.is_literal or token.field or token.quoted
        return NOTHING if is_exact else having(self.terms.denial(token))

    def prominence(self) -> Key:
        """A rough relevance that any engine can sort all matches by: tags, and then the title."""
        tokens = [token for token in self.query.with_class_word if not token.field][:_MOST_RANKED]
        prominent = (schema.TAG_TERMS, schema.TITLE_TERMS)
        spellings = [self.terms.of(token).same for token in tokens]
        return tuple(
            Points(1, _spelt(s, where)) for s in spellings for where in (prominent, prominent[:1])
        )


def having(term: Term) -> Condition:
    begun = [
        Prefix(name, term.prefix) for name in (schema.WORDS, schema.OTHER_TERMS) if term.prefix
    ]
    return any_of(_spelt((*term.same, *term.related), schema.TEXT), *begun)


def exact_name(text: str) -> tuple[Condition, Condition]:
    """The sounds whose title or other searchable field is this: loosely, and to the letter."""
    strict, loose = words.name_keys(text)
    if not loose:
        return NOTHING, NOTHING
    return Has(schema.NAMES, (strict, loose)), Has(schema.NAMES, (strict,))


def _compounds(word: str, searcher: Searcher) -> list[str]:
    """`thunderstorm` for `thunder`, but not `window` for `wind`."""
    if len(word) < _SHORTEST_PART:
        return []
    endings = {
        w: w.removeprefix(word) for w in searcher.completions(EVERYTHING, word, _COMPOUNDS, 0)
    }
    known = lexicon.sound_words()
    return [each for each, end in endings.items() if len(end) >= _SHORTEST_PART and end in known]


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
