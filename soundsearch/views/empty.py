"""Why a page has no results, and where to go from it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from classifier.search.query import Mode, Token, written
from soundsearch.retrieval import Page
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.chips import has_typed_class
from soundsearch.views.facets import ActiveFilter
from soundsearch.views.links import Links

_MOST_TRIED = 6


@dataclass(frozen=True)
class Reason:
    text: str
    way_on: str
    url: str


def reasons(
    page: Page, links: Links, active: list[ActiveFilter], count: Callable[..., int]
) -> list[Reason]:
    """`count` gives the number of results with some parameters changed."""
    if page.has_previous and (total := count(page=None)):
        last = math.ceil(total / page.criteria.size)
        return [
            Reason(
                _("This page is past the last one."), _("Go to the last page"), links.to(page=last)
            )
        ]
    found = list(_hidden_by_filters(page, links, active, count))
    return found or list(_in_the_query(page, links, count)) or [_nothing(page, links)]


def _hidden_by_filters(
    page: Page, links: Links, active: list[ActiveFilter], count: Callable[..., int]
) -> Iterator[Reason]:
    if number := page.longer.value:
        text = ngettext(
            "%(number)d match is %(seconds)g s or longer.",
            "%(number)d matches are %(seconds)g s or longer.",
            number,
        ) % {"number": number, "seconds": page.criteria.shorter_than}
        yield Reason(text, _("Show any length"), links.to(max_duration="any"))
    others = [each for each in active if "max_duration" not in each.without][:_MOST_TRIED]
    hiding = [(each, number) for each in others if (number := count(**each.without))]
    for each, number in hiding:
        text = ngettext(
            "The filter “%(filter)s” hides %(number)d match.",
            "The filter “%(filter)s” hides %(number)d matches.",
            number,
        ) % {"filter": each.title, "number": number}
        yield Reason(text, _("Remove it"), each.url)
    none = {name: None for each in active for name in each.without} | {"max_duration": "any"}
    if active and not (hiding or page.longer) and count(**none):
        yield Reason(
            _("Together, the filters hide every match."), _("Remove them"), links.to(**none)
        )


def _in_the_query(page: Page, links: Links, count: Callable[..., int]) -> Iterator[Reason]:
    reading = page.reading

    def dropping(text: str, *tokens: Token) -> Reason:
        rest = written([token for token in reading.typed if token not in tokens], with_plus=True)
        way_on = _("Search for “%s”") % rest if rest else _("Browse by class")
        return Reason(text, way_on, links.to(query=rest))

    described = [token for token in reading.required if token.after_plus]
    if reading.mode is Mode.TEXT and described and count(query=written(reading.before_plus)):
        text = (
            _("Nothing here sounds like “%s”.") if page.is_described else _("“%s” is not a class.")
        )
        yield dropping(text % written(described), *described)
    elif unknown := [token for token in reading.required if token.typed in page.unknown_words]:
        text = (
            _("Nothing here is called “%s”, or sounds like it.")
            if page.is_described
            else _("No sound has the word “%s”.")
        )
        yield dropping(text % written(unknown), *unknown)
    elif has_typed_class(page) and reading.class_word and reading.heard and page.classes[""]:
        text = _("No match is of the class %s.") % CLASSES[reading.heard].title
        yield dropping(text, reading.class_word)
    elif reading.excluded and count(query=written(reading.with_class_word, with_plus=True)):
        yield dropping(
            _("“%s” leaves out every match.") % written(reading.excluded), *reading.excluded
        )
    elif len(reading.required) > 1:
        for token in reversed(reading.required[:_MOST_TRIED]):
            if count(query=written([t for t in reading.typed if t is not token], with_plus=True)):
                yield dropping(_("No sound has all of these words."), token)
                return


def _nothing(page: Page, links: Links) -> Reason:
    text = _("The query has no words.") if page.reading.mode is Mode.NOTHING else _("Nothing here.")
    everything: dict[str, Any] = dict.fromkeys(links.current)
    return Reason(text, _("Browse by class"), links.to(**everything))
