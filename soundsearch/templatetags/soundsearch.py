"""Tags for the host's own pages: `{% load soundsearch %}`."""

from typing import Any

from django import template
from django.db.models import Model
from django.template import Context

from classifier.taxonomy import kind_of, material_of
from soundsearch.retrieval import NoSuchExample, NotAnalysed, similar, timeline
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.visibility import visible_entries
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.links import search_url
from soundsearch.views.timeline import timeline_context

register = template.Library()


@register.inclusion_tag("soundsearch/tags/box.html")
def soundsearch_box(query: str = "") -> dict[str, Any]:
    return {"query": query, "max_query_length": MAX_QUERY_LENGTH}


@register.inclusion_tag("soundsearch/tags/labels.html", takes_context=True)
def soundsearch_labels(context: Context, sound: Model) -> dict[str, Any]:
    """A sound's kind, material and event, each a link to more of it. Nothing if it is hidden."""
    entry = visible_entries(context.get("request")).filter(sound=sound.pk).first()
    if entry is None or not entry.label:
        return {"entry": entry}
    names = dict.fromkeys([kind_of(entry.label), material_of(entry.label), entry.label])
    return {"entry": entry, "labels": [(CLASSES[n], search_url(event=n)) for n in names if n]}


@register.inclusion_tag("soundsearch/tags/similar.html", takes_context=True)
def soundsearch_similar(context: Context, sound: Model, count: int = 5) -> dict[str, Any]:
    """The nearest sounds, with players. Nothing if the sound is hidden or not analysed."""
    try:
        page = similar(sound, request=context.get("request"), page_size=count)
    except (NoSuchExample, NotAnalysed):
        return {}
    return {"results": page.results, "more_url": search_url(similar_to=sound.pk)}


@register.inclusion_tag("soundsearch/tags/timeline.html", takes_context=True)
def soundsearch_timeline(context: Context, sound: Model) -> dict[str, Any]:
    """The moments of a long recording. Nothing if it is short, hidden or not analysed."""
    try:
        return timeline_context(timeline(sound, request=context.get("request")))
    except NoSuchExample:
        return {}
