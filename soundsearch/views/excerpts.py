"""Serve excerpts, with the byte ranges that a browser needs to seek in them."""

import re

from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.utils.cache import patch_cache_control
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from soundsearch.retrieval import SearchError
from soundsearch.retrieval.excerpts import Excerpt
from soundsearch.sources import get_source


@require_safe
def excerpt_for_page(request: HttpRequest, key: str) -> HttpResponse:
    """Unlike the API's, this serves everyone whom the pages serve."""
    try:
        return excerpt_response(request, key)
    except SearchError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", error.status)


def excerpt_response(request: HttpRequest, key: str) -> HttpResponse:
    start, end, export = (request.GET.get(name, "") for name in ("start", "end", "export"))
    if export not in ("", "wav"):
        raise SearchError("export", _("Choose one of: {}.").format("wav"))
    excerpt = Excerpt.of(key, request, start, end, playable=not export)
    tag = f'"{excerpt.version}"'
    if tag in request.headers.get("If-None-Match", ""):
        response: HttpResponse = HttpResponseNotModified()
    else:
        response = _ranged(excerpt.wav(request), request.headers.get("Range", ""))
    response["ETag"] = tag
    # The browser must ask each time, since the sound may have been hidden meanwhile.
    patch_cache_control(response, private=True, no_cache=True)
    if export:
        title = slugify(get_source().title(excerpt.sound), allow_unicode=True)[:80] or "sound"
        name = f"{title}-{excerpt.start:g}s.wav"
        response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


def _ranged(data: bytes, header: str) -> HttpResponse:
    headers = {"Accept-Ranges": "bytes"}
    if not (asked := re.fullmatch(r"bytes=([0-9]{1,15})-([0-9]{0,15})", header)):
        return HttpResponse(data, "audio/wav", headers=headers)
    first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
    if first > last:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{len(data)}"})
    headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
    return HttpResponse(data[first : last + 1], "audio/wav", 206, headers=headers)
