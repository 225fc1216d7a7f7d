"""The filters beside the results, and the list of those that are in force."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from soundsearch.conf import options
from soundsearch.engines.index import Count
from soundsearch.retrieval import Page
from soundsearch.retrieval.criteria import field_parameters, sort_fields
from soundsearch.retrieval.planning import FACET_VALUES
from soundsearch.retrieval.results import load_results
from soundsearch.sources import fields, get_source
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.links import Links

_LENGTHS = (1, 5, 20, 60)


@dataclass(frozen=True)
class Choice:
    title: Any
    url: str
    count: Count | None = None
    selected: bool = False


@dataclass(frozen=True)
class Facet:
    label: Any
    choices: list[Choice]
    bounds: list[tuple[str, str]]
    """The name and the value of its lowest and of its highest, if it has an order."""
    input_type: str = "number"


@dataclass(frozen=True)
class ActiveFilter:
    title: str
    url: str
    """Of the search without it."""
    without: dict[str, Any]
    """The same, as changes to the search's parameters."""


def facets(page: Page, links: Links) -> list[Facet]:
    built_in = {"site_class": _("Classes"), "tag": _("Tags")}
    found = [Facet(label, _choices(page, links, name, {}), []) for name, label in built_in.items()]
    for name, field in fields.declared().items():
        if not field.is_facet:
            continue
        choices = _choices(page, links, name, _titles(page, field))
        # A number with many values, such as a rating, is better chosen by its range.
        is_continuous = field.kind == "number" and len(choices) >= FACET_VALUES
        names = [f"min_{name}", f"max_{name}"] if field.is_ordered else []
        bounds = [(each, links.current.get(each, [""])[0]) for each in names]
        found.append(Facet(field.label, [] if is_continuous else choices, bounds, field.kind))
    return [facet for facet in found if facet.choices or facet.bounds]


def _titles(page: Page, field: fields.Field) -> dict[str, Any]:
    """What to show for each value. A key's label comes only from sounds that the viewer sees."""
    labels, titles = dict(page.labels.get(field.name, {})), field.titles()
    for result in page.results if field.is_keyed else ():
        labels |= dict(map(fields.key_and_label, map(field.indexed, field.read(result.sound))))
    return titles | {value: titles.get(label, label) for value, label in labels.items()}


def _choices(page: Page, links: Links, name: str, titles: dict[str, Any]) -> list[Choice]:
    chosen = links.current.get(name, [])
    return [
        Choice(titles.get(value, value), links.toggling(name, value), count, value in chosen)
        for value, count in page.facets.get(name, {}).items()
    ]


def active_filters(page: Page, links: Links) -> list[ActiveFilter]:
    return [ActiveFilter(title, links.to(**rest), rest) for title, rest in _active(page, links)]


def _active(page: Page, links: Links) -> Iterator[tuple[str, dict[str, Any]]]:
    criteria = page.criteria
    for name in ("event", "kind"):
        if value := getattr(criteria, name):
            yield str(CLASSES[value].title), {name: None}
    if criteria.max_duration not in (None, _usual_length(), math.inf):
        yield _("under %g s") % criteria.shorter_than, {"max_duration": None}
    if criteria.min_duration:
        yield _("from %g s") % criteria.min_duration, {"min_duration": None}
    if not criteria.moments:
        yield _("whole sounds"), {"moments": None}
    if page.site_class:
        yield page.site_class, {"query": criteria.query.rpartition("+")[0].strip()}
    if criteria.ids is not None:
        yield _("chosen sounds"), {"ids": None}
    labels: dict[str, tuple[Any, dict[str, Any]]] = {
        "category": (_("Category"), {}),
        "tag": (_("Tag"), {}),
        "site_class": (_("Class"), {}),
    }
    labels |= {name: (f.label, _titles(page, f)) for name, f in field_parameters().items()}
    for name, (label, titles) in labels.items():
        pattern = {"min": _("%(label)s from %(value)s"), "max": _("%(label)s up to %(value)s")}.get(
            name.partition("_")[0], _("%(label)s: %(value)s")
        )
        for value in (values := links.current.get(name, [])):
            title = pattern % {"label": label, "value": titles.get(value, value)}
            yield title, {name: [other for other in values if other != value]}


def marks(page: Page, links: Links) -> list[Choice]:
    """Each marked sound that is still there, with the link that takes its mark back."""
    marked = {name: load_results(hits) if hits else [] for name, hits in page.marks.items()}
    patterns = {"more": _("More like %s"), "less": _("Less like %s")}
    return [
        Choice(
            patterns[name] % result.title,
            links.to(**{name: ",".join(r.reference for r in results if r is not result)}),
        )
        for name, results in marked.items()
        for result in results
    ]


def lengths(page: Page) -> list[tuple[str, bool]]:
    chosen = page.criteria.shorter_than
    return [
        ("any" if seconds == math.inf else f"{seconds:g}", seconds == chosen)
        for seconds in sorted({*_LENGTHS, chosen, _usual_length(), math.inf})
    ]


def sort_orders() -> list[tuple[str, str]]:
    orders = [("-duration", _("Longest first")), ("duration", _("Shortest first"))]
    source = get_source()
    if source.options.DOWNLOADS_FIELD or source.overrides("downloads"):
        orders.append(("-downloads", _("Most downloaded")))
    for name, field in fields.declared().items():
        if name in sort_fields():
            is_date = field.kind == "date"
            falling = _("%s: newest first") if is_date else _("%s: highest first")
            rising = _("%s: oldest first") if is_date else _("%s: lowest first")
            orders += [(f"-{name}", falling % field.label), (name, rising % field.label)]
    return orders


def _usual_length() -> float:
    return options().MAX_DURATION or math.inf
