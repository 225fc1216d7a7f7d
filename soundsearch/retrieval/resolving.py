"""Resolve a query against the viewer's library: compounds, spelling, rarity and vectors."""

from dataclasses import dataclass, replace

from classifier.search.query import Query
from classifier.search.terms import Term
from soundsearch.engines.conditions import Condition, any_of
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Description
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.descriptions import describe
from soundsearch.retrieval.matching import Words, having
from soundsearch.retrieval.parsing import Parsed, parse
from soundsearch.retrieval.spelling import Speller, Spelling

RARE = 200
"""Each sound that has a word this rare is scored, and the word's frequency is exact."""


@dataclass(frozen=True)
class Resolved:
    words: Words
    spelling: Spelling
    description: Description
    rare_words: Condition


def resolve(parsed: Parsed, criteria: Criteria, index: Index) -> Resolved:
    words, frequencies, is_found = _look_up(parsed.query, index, literal=criteria.literal)
    site_class, spelling = parsed.site_class, Spelling()
    if not words.is_literal and (site_class is None or site_class.is_filter):
        spelling = Speller(words, index, by_sound=not site_class).check(parsed.text, is_found)
    if spelling.corrected and criteria.as_typed:
        spelling = Spelling(spelling.unknown, alternative=spelling.corrected)
    elif spelling.corrected:
        words, frequencies, _ = _look_up(parse(spelling.corrected), index)
    if site_class and site_class.is_filter:
        # As before a built-in class, the words must be in the text.
        words = replace(words, is_literal=True)
        spelling = spelling.followed_by(f" + {site_class.name}")
    rare = any_of(*(having(term) for term, count in frequencies.items() if 0 < count <= RARE))
    return Resolved(words, spelling, describe(words, frequencies), rare)


def _look_up(
    query: Query, index: Index, *, literal: bool = False
) -> tuple[Words, dict[Term, int], bool]:
    """The words with their compounds, each term's frequency, and whether a text has them all.

    A cluster answers all three in one request, since the last two leave out the compounds.
    """
    words = Words.of(query, literal=literal)
    # For a single term, its frequency makes no difference.
    readings = [] if query.is_class_filter else words.terms.alternatives()
    terms = dict.fromkeys(t for each in readings if len(each.terms) > 1 for t in each.terms)
    counts = {term: index.frequency(having(term), exact_up_to=RARE) for term in terms}
    is_checked = query.required and not words.is_literal
    found = index.frequency(words.matches(query.required)) if is_checked else None
    return (
        words.with_compounds(index.items).result(),
        {term: count.result() for term, count in counts.items()},
        bool(found and found.result()),
    )
