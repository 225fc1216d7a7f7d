"""Filters for the app's own templates."""

from datetime import date
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _

from classifier.categories.tree import Tree
from soundsearch.engines.index import Count
from soundsearch.models.categories import current_tree
from soundsearch.retrieval import Result, excerpts
from soundsearch.retrieval.criteria import has_categories
from soundsearch.sources import fields
from soundsearch.text.vocabulary import CLASSES, SoundClass
from soundsearch.views.categories import says_more
from soundsearch.views.links import Links, search_url

register = template.Library()

_HALVES = (max(1, round(50 * (peak / 255) ** 0.8)) for peak in range(256))
_STROKES = [f"{50 - half}v{2 * half}" for half in _HALVES]
_LISTENING_MARGINS = (0.05, 0.15)
_UNPLAYABLE = (".aif", ".aiff", ".aifc", ".au", ".snd", ".w64", ".caf", ".wv")


def kept_for_page(context: template.Context) -> dict[str, Any]:
    """The layer of the context that lasts while the outermost template renders."""
    layers: Any = context.render_context.dicts
    return layers[min(1, len(layers) - 1)]


def tree_of_page(context: template.Context) -> Tree:
    if "soundsearch_tree" not in (kept := kept_for_page(context)):
        kept["soundsearch_tree"] = current_tree()
    return kept["soundsearch_tree"]


@register.simple_tag(takes_context=True)
def labels_of(context: template.Context, result: Result) -> dict[str, Any]:
    """The category's link, and whether to show the event and its probability beside it."""
    tree, page, path = tree_of_page(context), context.get("page"), result.category_path
    has_probability = getattr(page, "is_by_probability", False) or context.get("is_moderating")
    links, value = context.get("links") or "", tree.shortest(path)
    return {
        "url": path and has_categories() and filter_url(links, "category", value),
        "has_event": has_probability or says_more(result.label, path, tree),
        "has_probability": has_probability,
    }


@register.filter
def sound_class(name: str | None) -> SoundClass | None:
    return CLASSES.get(name or "")


@register.filter
def bars(peaks: bytes, count: int = 150) -> str:
    """An SVG path of `count` vertical strokes, in a box `count` wide and 100 high."""
    if not peaks:
        return ""
    starts = np.arange(count) * len(peaks) // count
    highest = np.maximum.reduceat(np.frombuffer(peaks, np.uint8), starts).tolist()
    return "".join([f"M{bar}.5 {_STROKES[peak]}" for bar, peak in enumerate(highest)])


@register.filter
def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


@register.filter
def time_span(moment: Any) -> str:
    """With tenths of a second where whole ones would misstate its length."""

    def point(seconds: float) -> str:
        if moment.end - moment.start >= 10:
            return clock(round(seconds))
        whole, tenths = divmod(round(10 * seconds), 10)
        return clock(whole) + number_format(tenths / 10, 1)[1:]

    return _("%(start)s to %(end)s") % {"start": point(moment.start), "end": point(moment.end)}


@register.filter
def length_of_time(seconds: float) -> str:
    if seconds >= 60:
        return clock(seconds)
    return _("%s s") % number_format(seconds, 2 if seconds < 1 else 1)


@register.filter
def percent(probability: float) -> str:
    """A probability under 1 is never shown as 100%."""
    return _("%d%%") % (100 if probability == 1 else min(round(100 * probability), 99))


@register.filter
def tally(count: Count) -> str:
    return "≈" * count.approximate + number_format(count.value, force_grouping=True)


@register.filter
def alike(distance: float) -> str:
    return _("%d%%") % round(100 * max(1 - distance, 0))


@register.simple_tag
def feedback(links: Links, name: str, result: Result) -> dict[str, object]:
    reference = result.reference
    return {"url": links.marking(name, reference), "marked": reference in links.marks(name)}


@register.simple_tag
def similar_url(links: Links | str, result: Result) -> str:
    """On the search page it keeps the words and filters."""
    if isinstance(links, Links):
        return links.by_example(similar_to=result.reference)
    return search_url(similar_to=result.reference)


@register.simple_tag
def filter_url(links: Links | str, name: str, value: str) -> str:
    """The search narrowed to one value, and no longer grouped by it."""
    if not isinstance(links, Links):
        return search_url(**{name: value})
    values = [*links.current.get(name, []), value.lower()] if name == "tag" else [value]
    is_grouped = links.current.get("group") == [name]
    return links.to(
        **{name: list(dict.fromkeys(values))}, **({"group": None} if is_grouped else {})
    )


@register.filter
def shown_fields(result: Result) -> list[tuple[fields.Field, str, Any]]:
    """Each value of the host's fields: the field, what a filter takes, and what to show."""
    shown = []
    for field in fields.declared().values():
        given = result.fields.get(field.name) if field.is_facet else None
        keys = dict(field.read(result.sound)) if given and field.is_keyed else {}
        for value in [] if given is None else given if isinstance(given, list) else [given]:
            label = field.facet_value(value)
            key, title = keys.get(value, label), field.titles().get(label, label)
            if isinstance(value, date):
                title = date_format(timezone.template_localtime(value), "DATE_FORMAT")  # type: ignore[attr-defined]
            elif isinstance(value, int | float):
                title = f"{field.label} {title}"
            shown.append((field, key, title))
    return shown


@register.simple_tag
def excerpt_url(result: Result, span: Any = None, download: bool = False) -> str:
    """Of a moment, or else of the whole sound. It is empty where the host allows none."""
    if not result.allows_excerpts:
        return ""
    url = reverse("soundsearch:excerpt", args=[result.id])
    if span is None or span.end is None:
        return url
    before, after = (0, 0) if download else _LISTENING_MARGINS
    start = max(span.start - before, 0)
    end = min(span.end + after, start + excerpts.MAX_SECONDS - 0.001)
    return f"{url}?start={start:.3f}&end={end:.3f}" + "&export=wav" * download


@register.filter
def is_unplayable(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(_UNPLAYABLE)
