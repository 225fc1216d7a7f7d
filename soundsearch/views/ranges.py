"""Stream a file, or the range of it that a browser asks for in order to seek."""

import io
import re
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import IO

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

_RANGE = re.compile(r"bytes=(?:([0-9]{1,15})-([0-9]{0,15})|-([0-9]{1,15}))")
_BLOCK = 2**18


class _Response(StreamingHttpResponse):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Under ASGI, Django would read all the blocks into memory before it sent the first."""
        read = sync_to_async(partial(next, iter(self), b""))
        while block := await read():
            yield block


class _Blocks:
    """The response closes this, even if it was never read, as after a `HEAD` request."""

    def __init__(self, file: IO[bytes], wanted: range) -> None:
        self._file, self._wanted, self.close = file, wanted, file.close

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._wanted.start)
        for position in self._wanted[::_BLOCK]:
            yield self._file.read(min(_BLOCK, self._wanted.stop - position))


def file_response(
    request: HttpRequest, file: IO[bytes], media_type: str, etag: str
) -> HttpResponseBase:
    size, headers = file.seek(0, io.SEEK_END), {"Accept-Ranges": "bytes"}
    wanted = range(size)
    # A part of another version would spoil the file that the client is completing.
    is_same = request.headers.get("If-Range", etag) == etag
    if asked := is_same and _RANGE.fullmatch(request.headers.get("Range", "")):
        first, last, suffix = asked.groups()
        start = max(size - int(suffix), 0) if suffix else int(first)
        if not (wanted := wanted[start : int(last) + 1 if last else None]):
            file.close()
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size}"
    headers["Content-Length"] = str(len(wanted))
    return _Response(_Blocks(file, wanted), media_type, 206 if asked else 200, headers=headers)
