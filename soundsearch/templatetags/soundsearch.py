"""Tags for the host's own pages: `{% load soundsearch %}`."""

from typing import Any

from django import template
from django.core import paginator
from django.db.models import Model, QuerySet
from django.template import Context

from soundsearch.indexing.sync import follow_host_now
from soundsearch.models import Entry
from soundsearch.retrieval import (
    NoSuchExample,
    NotAnalysed,
    Result,
    SearchUnavailable,
    similar,
    suggest_tags,
    timeline,
)
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.site_classes import names_by_item
from soundsearch.retrieval.visibility import anonymous_request, visible_entries
from soundsearch.templatetags.soundsearch_formats import kept_for_page, tree_of_page
from soundsearch.views.labels import labels_context
from soundsearch.views.links import search_url
from soundsearch.views.timeline import timeline_context

register = template.Library()

_AT_ONCE = 500


@register.inclusion_tag("soundsearch/tags/box.html")
def soundsearch_box(query: str = "") -> dict[str, Any]:
    return {"query": query, "max_query_length": MAX_QUERY_LENGTH}


@register.inclusion_tag("soundsearch/tags/labels.html", takes_context=True)
def soundsearch_labels(context: Context, sound: Model) -> dict[str, Any]:
    """What a sound is, with each label a link to more of it. Nothing if it is hidden."""
    return labels_context(*_entry_of(sound, context), tree_of_page(context))


@register.simple_tag(takes_context=True)
def soundsearch_tags(context: Context, sound: Model, count: int = 8) -> list[str]:
    """Use it with `as`. The list is empty if the sound is hidden or not analysed."""
    try:
        return suggest_tags(
            sound, request=context.get("request") or anonymous_request(), count=count
        )
    except (NoSuchExample, NotAnalysed, SearchUnavailable):
        return []


@register.inclusion_tag("soundsearch/tags/similar.html", takes_context=True)
def soundsearch_similar(context: Context, sound: Model, count: int = 5) -> dict[str, Any]:
    """The nearest sounds, with players. Nothing if the sound is hidden or not analysed."""
    try:
        request = context.get("request") or anonymous_request()
        page = similar(sound, request=request, page_size=count, counts=False)
    except (NoSuchExample, NotAnalysed, SearchUnavailable):
        return {}
    return {"results": page.results, "more_url": search_url(similar_to=sound.pk)}


@register.inclusion_tag("soundsearch/tags/timeline.html", takes_context=True)
def soundsearch_timeline(context: Context, sound: Model) -> dict[str, Any]:
    """The moments of a long recording. Nothing if it is short, hidden or not analysed."""
    try:
        return timeline_context(timeline(sound, request=context.get("request")))
    except NoSuchExample:
        return {}


def _entry_of(sound: Model, context: Context) -> tuple[Entry | None, list[str]]:
    """With its own classes. Two queries load those of the whole list that the sound is in."""
    known = kept_for_page(context).setdefault("soundsearch_entries", {})
    if sound.pk not in known:
        follow_host_now()
        keys = [each.pk for each in _list_around(sound, context)]
        entries = visible_entries(context.get("request")).filter(sound__in=keys)
        found = entries.only("sound", "label", "category", "state", "reason")
        own = names_by_item([entry.pk for entry in found])
        known |= {key: (None, []) for key in keys}
        known |= {entry.sound_id: (entry, own.get(entry.pk, [])) for entry in found}
    return known[sound.pk]


def _list_around(sound: Model, context: Context) -> list[Model]:
    """The sounds of a list in the context that holds this one, and that is loaded already."""
    values: list[Any] = list(context.flatten().values())
    for value in values:
        # Asking for a lazy object's class would load it.
        kind = type(value)
        rows = value.object_list if issubclass(kind, paginator.Page) else value
        rows = rows._result_cache if issubclass(type(rows), QuerySet) else rows
        if issubclass(type(rows), list | tuple):
            sounds = [row.sound if type(row) is Result else row for row in rows]
            if place := [n for n, each in enumerate(sounds) if each is sound]:
                return [
                    each for each in sounds[place[0] :][:_AT_ONCE] if isinstance(each, type(sound))
                ]
    return [sound]
