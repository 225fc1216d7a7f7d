"""Parse a query with this site's fields, classes and synonyms."""

from functools import lru_cache

from classifier.search import query
from classifier.search.query import Query, Vocabulary
from classifier.taxonomy import LABELS
from soundsearch.conf import Options, options
from soundsearch.engines import schema
from soundsearch.sources import fields
from soundsearch.text.vocabulary import CLASSES, class_words


def parse(text: str, *, literal: bool = False, baseline: bool = False) -> Query:
    return query.parse(text, vocabulary(), literal=literal, baseline=baseline)


def vocabulary() -> Vocabulary:
    return _vocabulary(options())


@lru_cache(maxsize=1)
def _vocabulary(site: Options) -> Vocabulary:
    # A class's synonyms name that class, and are not words of the text.
    synonyms = [(word, *others) for word, others in site.SYNONYMS.items() if word not in LABELS]
    return Vocabulary({schema.TAG, *fields.declared()}, tuple(CLASSES), class_words(), synonyms)
