"""Finish the word that is being typed, with words of the sounds that the viewer may see."""

import re

from django.http import HttpRequest

from soundsearch.engines import schema
from soundsearch.engines.conditions import Has, all_of
from soundsearch.models.site_classes import published_classes
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.query import read
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import Viewer
from soundsearch.retrieval.words import Words
from soundsearch.text import words
from soundsearch.text.vocabulary import CLASSES

SUGGESTIONS = 8
_SAMPLE = 3
_LAST_WORD = re.compile(r"[^\W\d_]+$")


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
    reading, viewer = read(before, literal=True), Viewer(request)
    is_choice = before.rstrip().endswith((" OR", "+"))
    context = Words([] if is_choice else [t for t in reading.required if not t.is_minor]).matches()
    found: list[str] = []
    with searching(request) as index:
        candidates = index.items.completions(context, start, 2 * SUGGESTIONS, _SAMPLE)
        for bucket in candidates.values():
            viewer.expect(bucket.sample)
        for word, bucket in candidates.items():
            has_word = all_of(context, Has(schema.WORDS, (word,)))
            is_sampled_whole = bucket.count <= len(bucket.sample)
            if len(found) < SUGGESTIONS and (
                viewer.sees(bucket.sample).any()
                or (not is_sampled_whole and viewer.sees_any(index.items, has_word))
            ):
                found.append(word)
    return [before + word for word in dict.fromkeys([*found, *classes])][:SUGGESTIONS]
