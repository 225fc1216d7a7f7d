"""Serve excerpts."""

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response, patch_cache_control
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from soundsearch.retrieval import SearchError
from soundsearch.retrieval.excerpts import Excerpt
from soundsearch.sources import get_source
from soundsearch.views.ranges import file_response


@require_safe
def excerpt_for_page(request: HttpRequest, key: str) -> HttpResponseBase:
    """Unlike the API's, this serves everyone whom the pages serve."""
    try:
        return excerpt_response(request, key)
    except SearchError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", error.status)


def excerpt_response(request: HttpRequest, key: str) -> HttpResponseBase:
    start, end, export = (request.GET.get(name, "") for name in ("start", "end", "export"))
    if export not in ("", "wav"):
        raise SearchError("export", _("Choose one of: {}.").format("wav"))
    excerpt = Excerpt.of(key, request, start, end, playable=not export)
    tag = f'"{excerpt.version}"'
    response = get_conditional_response(request, tag) or file_response(
        request, excerpt.wav(request), "audio/wav", tag
    )
    response["ETag"] = tag
    # The browser must ask each time, since the sound may have been hidden meanwhile.
    patch_cache_control(response, private=True, no_cache=True)
    if export:
        title = slugify(get_source().title(excerpt.sound), allow_unicode=True)[:80] or "sound"
        name = f"{title}-{excerpt.start:g}s.wav"
        response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response
