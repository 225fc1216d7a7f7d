"""The conditions and the relevance that a query's words give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from classifier.taxonomy import labels_in
from soundsearch.engines import schema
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
from soundsearch.retrieval.query import Token, class_named
from soundsearch.sources import fields
from soundsearch.text import variants, words
from soundsearch.text.variants import Spelling

# A word is worth this much in a title, and twice as much in a tag.
_IN_TITLE = 2.0
# A longer query is pasted text, and gets no variants.
_MOST_WORDS = 12
_MOST_RANKED = 24


@dataclass(frozen=True)
class Words:
    tokens: Sequence[Token]
    half_words: frozenset[Token] = frozenset()
    """Those that also match the beginning of a longer word."""
    compounds: dict[Token, list[str]] = field(default_factory=dict)
    """Longer words that each is the first part of."""

    def matches(self, only: Sequence[Token] | None = None) -> Condition:
        """The text has every word, or one of each run that `OR` joins."""
        choices: list[list[Condition]] = []
        for token in self.tokens if only is None else only:
            choices += [] if token.after_or and choices else [[]]
            choices[-1].append(self.has(token))
        return all_of(*(any_of(*choice) for choice in choices))

    def has(self, token: Token) -> Condition:
        if token.field == schema.TAG:
            return Has(schema.TAG, (tag_value(token.text),))
        if token.field:
            values = sorted(fields.declared()[token.field].spellings(token.text))
            return Has(schema.NAMES, tuple(field_key(token.field, value) for value in values))
        loose = [*variants.related(token.text)] if token.is_free else []
        loose += [((words.stem(word),),) for word in self.compounds.get(token, ())]
        return any_of(self._in(token, schema.TEXT), _spelt(loose, schema.TEXT), *self._begun(token))

    def relevance(self) -> Key:
        """Tags above title above other text, and a little more for the words in their order."""
        prominent, points = (schema.TAG_TERMS, schema.TITLE_TERMS), []
        for token in [token for token in self.tokens if not token.field][:_MOST_RANKED]:
            points.append(Points(_IN_TITLE, self._in(token, prominent)))
            points.append(Points(_IN_TITLE, self._in(token, prominent[:1])))
        if len(stems := tuple(s for t in self.tokens if not t.field for s in t.stems)) > 1:
            points.append(Points(1, _spelt([(stems[:_MOST_RANKED],)], prominent)))
        return tuple(points)

    def _in(self, token: Token, text_fields: Sequence[str]) -> Condition:
        if token.quoted:
            term = words.phrase(token.text)
            return _spelt(term.alternatives if term else [], text_fields)
        spellings = list(variants.same(token.text))
        if len(self.tokens) > _MOST_WORDS:
            return _spelt(spellings[:1], text_fields)
        for pair in pairwise(self.tokens):
            if token in pair and all(t.is_free for t in pair) and not pair[1].after_or:
                spellings += filter(None, [variants.joined(pair[0].text, pair[1].text)])
        return _spelt(spellings, text_fields)

    def _begun(self, token: Token) -> list[Condition]:
        if not (token.is_prefix or token in self.half_words):
            return []
        return [Prefix(name, words.fold(token.text)) for name in (schema.WORDS, schema.OTHER_TERMS)]


def without(excluded: Sequence[Token], *, literal: bool) -> Condition:
    """A minus before a class's name also leaves out the sounds of that class."""
    names = [] if literal else filter(None, map(class_named, excluded))
    unwanted = [Words([token]).has(token) for token in excluded]
    unwanted += [Labels(labels_in(name)) for name in names]
    return all_of(*map(Not, unwanted))


def exact_name(query: str) -> tuple[Condition, Key]:
    """The sounds whose whole title, or other searchable field, is the query; and their lead."""
    strict, loose = words.name_keys(query)
    if not loose:
        return NOTHING, ()
    named = Has(schema.NAMES, (strict, loose))
    return named, (Points(1, named), Points(1, Has(schema.NAMES, (strict,))))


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
