"""Serve audio with the byte ranges that seeking needs. A real site leaves this to its server."""

import mimetypes
import re
from typing import IO

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

_MAX_RANGE = 4 * 2**20


def opened(file: FieldFile) -> IO[bytes]:
    try:
        return open(file.path, "rb")
    except FileNotFoundError as error:
        raise Http404 from error


def audio_response(request: HttpRequest, file: FieldFile) -> HttpResponseBase:
    guess = mimetypes.guess_type(file.path)[0] or ""
    # An upload called page.html must never be served as a page.
    content_type = guess if guess.startswith("audio/") else "application/octet-stream"
    headers = {"Accept-Ranges": "bytes"}
    wanted = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.headers.get("Range", ""))
    if not wanted:
        return FileResponse(opened(file), content_type=content_type, headers=headers)
    with opened(file) as audio:
        start = int(wanted[1])
        end = min(int(wanted[2] or file.size), file.size - 1, start + _MAX_RANGE)
        if start > end:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{file.size}"})
        audio.seek(start)
        headers["Content-Range"] = f"bytes {start}-{end}/{file.size}"
        return HttpResponse(audio.read(end - start + 1), content_type, 206, headers=headers)
