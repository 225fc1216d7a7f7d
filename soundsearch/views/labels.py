"""A sound's labels, as a host's pages show them."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from classifier.taxonomy import kind_of, material_of
from soundsearch.models import Entry, sound_key
from soundsearch.retrieval.visibility import visible_entries
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.links import search_url

# Other reasons are about the site's own machines, and only moderators see those.
_ABOUT_THE_FILE = ("The file ", "The audio is ", "The sample rate")


def labels_context(entry: Entry | None) -> dict[str, Any]:
    if entry is None or not entry.label:
        reason = entry.reason if entry and entry.reason.startswith(_ABOUT_THE_FILE) else ""
        return {"entry": entry, "reason": reason}
    names = dict.fromkeys([kind_of(entry.label), material_of(entry.label), entry.label])
    return {"entry": entry, "labels": [(CLASSES[n], search_url(event=n)) for n in names if n]}


@require_safe
@never_cache
def labels_fragment(request: HttpRequest, key: str) -> HttpResponse:
    """What a page's script puts in the place of "not analysed yet"."""
    if (entry := visible_entries(request).filter(sound=sound_key(key)).first()) is None:
        raise Http404
    return render(request, "soundsearch/parts/labels.html", labels_context(entry))
