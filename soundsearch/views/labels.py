"""A sound's labels, as a host's pages show them."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from classifier.categories.tree import Tree, split
from classifier.taxonomy import kind_of, material_of
from soundsearch.indexing.status import ABOUT_THE_FILE
from soundsearch.models import Entry, sound_key
from soundsearch.models.categories import current_tree
from soundsearch.retrieval.criteria import has_categories
from soundsearch.retrieval.site_classes import names_by_item
from soundsearch.retrieval.visibility import visible_entries
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.categories import says_more
from soundsearch.views.links import search_url


def labels_context(entry: Entry | None, own: Sequence[str], tree: Tree) -> dict[str, Any]:
    if entry is None or not entry.label:
        # Other reasons are about the site's own machines, and only moderators see those.
        reason = entry.reason if entry and entry.reason.startswith(ABOUT_THE_FILE) else ""
        return {"entry": entry, "reason": reason}
    label, path = entry.label, entry.category or ""
    names = [kind_of(label), material_of(label), label] if says_more(label, path, tree) else []
    parent, name = split(path)
    values = {
        title: value for title, value in ((parent, parent), (name, tree.shortest(path))) if title
    }
    return {
        "entry": entry,
        "categories": [
            (title, has_categories() and search_url(category=value))
            for title, value in values.items()
        ],
        "labels": [
            (CLASSES[each], search_url(event=each))
            for each in dict.fromkeys(names[-1:] if path else names or [kind_of(label)])
            if each
        ],
        "site_classes": [(name, search_url(site_class=name)) for name in own],
    }


@require_safe
@never_cache
def labels_fragment(request: HttpRequest, key: str) -> HttpResponse:
    """What a page's script puts in the place of "not analysed yet"."""
    if (entry := visible_entries(request).filter(sound=sound_key(key)).first()) is None:
        raise Http404
    context = labels_context(entry, names_by_item([entry.pk]).get(entry.pk, ()), current_tree())
    return render(request, "soundsearch/parts/labels.html", context)
