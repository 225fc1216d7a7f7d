"""Parse a query with this site's fields, classes and synonyms."""

from dataclasses import dataclass
from functools import lru_cache

from django.db import connections

from classifier.categories.tree import Tree
from classifier.search import query
from classifier.search.query import Query, Vocabulary
from classifier.taxonomy import LABELS
from soundsearch.conf import Options, options
from soundsearch.engines import schema
from soundsearch.models import database
from soundsearch.models.categories import tree_of
from soundsearch.retrieval import site_classes
from soundsearch.retrieval.criteria import Criteria
from soundsearch.sources import fields
from soundsearch.text.vocabulary import CLASSES, class_words


@dataclass(frozen=True)
class Parsed:
    text: str
    """What was typed, without a class of the site's own that follows a plus."""
    query: Query
    site_class: site_classes.Typed | None
    published: dict[int, str]
    """The names of all the site's own classes."""
    tree: Tree


def parse_search(criteria: Criteria) -> Parsed:
    (published, tree), is_baseline = _classes_and_tree(), criteria.ranking == "text"
    is_read = published and not (criteria.literal or is_baseline)
    typed = site_classes.typed(criteria.query, published) if is_read else None
    text = typed.rest if typed else criteria.query
    return Parsed(
        text, parse(text, literal=criteria.literal, baseline=is_baseline), typed, published, tree
    )


def _classes_and_tree() -> tuple[dict[int, str], Tree]:
    """Every search needs both, so one query reads them."""
    with connections[database()].cursor() as cursor:
        cursor.execute(
            "SELECT id, name FROM soundsearch_siteclass WHERE published "
            "UNION ALL SELECT 0, version FROM soundsearch_categorytree ORDER BY name"
        )
        names = dict(cursor.fetchall())
    return names, tree_of(names.pop(0, ""))


def parse(text: str, *, literal: bool = False, baseline: bool = False) -> Query:
    return query.parse(text, vocabulary(), literal=literal, baseline=baseline)


def vocabulary() -> Vocabulary:
    return _vocabulary(options())


@lru_cache(maxsize=1)
def _vocabulary(site: Options) -> Vocabulary:
    # A class's synonyms name that class, and are not words of the text.
    synonyms = [(word, *others) for word, others in site.SYNONYMS.items() if word not in LABELS]
    return Vocabulary({schema.TAG, *fields.declared()}, tuple(CLASSES), class_words(), synonyms)
