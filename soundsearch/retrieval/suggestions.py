"""Finish the word that is being typed, with words of the sounds that the viewer may see."""

import re

from django.http import HttpRequest

from classifier.search import words
from soundsearch.engines import schema
from soundsearch.models.site_classes import published_classes
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.spelling import completions
from soundsearch.retrieval.visibility import as_visitor
from soundsearch.text.vocabulary import CLASSES

SUGGESTIONS = 8
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_PLAIN_TAG = re.compile(r"[\w-]+")


def suggest(query: str, *, request: HttpRequest | None = None) -> list[str]:
    """Whole queries, the likeliest first."""
    Criteria(query)
    if (last := _LAST_WORD.search(query)) is None:
        return []
    before, start = query[: last.start()], words.fold(last[0])
    names = (*CLASSES, *(name.lower() for name in published_classes().values()))
    classes = [name for name in names if words.fold(name).startswith(start)][:SUGGESTIONS]
    if before.rstrip().endswith("+") and classes:
        return [before + name for name in classes]
    is_tag = before.lower().endswith("tag:")
    rest = before[: -len("tag:")] if is_tag else before
    earlier = parse(rest)
    is_apart = before.rstrip().endswith((" OR", "+"))
    wanted = [] if is_apart else [t for t in earlier.with_class_word if not t.is_minor]
    context = Words.of(earlier).matches(wanted)
    field = schema.TAG if is_tag else schema.WORDS
    with searching(request) as index:
        found = as_visitor(
            index, request, lambda own: completions(own, context, start, SUGGESTIONS, field)
        )
    found = list(filter(_PLAIN_TAG.fullmatch, found)) if is_tag else found
    # A class's name ends a short query well, and seldom a sentence.
    classes = classes if len(earlier.typed) < 2 and not is_tag else []
    return [before + word for word in dict.fromkeys([*found, *classes])][:SUGGESTIONS]
