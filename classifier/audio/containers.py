"""Find the audio inside a file's bytes, where FFmpeg would not by itself."""

import io
import re
from itertools import pairwise
from typing import IO

_SCAN_BYTES = 2**20
# The header of an Ogg page that begins a stream: version 0, the first-page flag, position 0.
_FIRST_PAGE = re.compile(rb"OggS\x00\x02\x00{8}")
_OGG_HEADER_BYTES = 27


class Section:
    """A range of a file, as a file. It has no name, whose extension FFmpeg would take as a hint."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._start, self._size = file, start, end - start
        self._position = 0

    def read(self, size: int) -> bytes:
        self._file.seek(self._start + self._position)
        data = self._file.read(min(size, self._size - self._position))
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        # A damaged header asks for impossible places. That is no fault of the storage.
        target = offset + (0, self._position, self._size)[whence]
        if not 0 <= target <= self._size:
            return -1
        self._position = target
        return target


def sections(file: IO[bytes]) -> list[Section]:
    """What follows any ID3 tags. A chained Ogg gives a section for each link."""
    file.seek(0, io.SEEK_END)
    size = file.tell()
    if not size:
        return []
    start = min(_after_id3_tags(file), size)
    is_ogg = _read_at(file, start, 4) == b"OggS"
    borders = [start, *(_later_ogg_links(file, start, size) if is_ogg else ()), size]
    return [Section(file, *span) for span in pairwise(borders)]


def _read_at(file: IO[bytes], position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)


def _after_id3_tags(file: IO[bytes]) -> int:
    position = 0
    while len(header := _read_at(file, position, 10)) == 10 and header.startswith(b"ID3"):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[:5:-1]))
        has_footer = bool(header[5] & 0x10)
        position += 10 + length + 10 * has_footer
    return position


def _later_ogg_links(file: IO[bytes], start: int, size: int) -> list[int]:
    """Each link has its own codec set-up, but FFmpeg would decode all with the first one's."""
    first_pages = {
        block + match.start()
        for block in range(start, size, _SCAN_BYTES)
        for match in _FIRST_PAGE.finditer(_read_at(file, block, _SCAN_BYTES + _OGG_HEADER_BYTES))
    }
    # Streams that play together have their first pages in a row, and belong to one link.
    in_a_row = {page + _ogg_page_length(file, page) for page in first_pages}
    return sorted(first_pages - in_a_row - {start})


def _ogg_page_length(file: IO[bytes], position: int) -> int:
    segments = int.from_bytes(_read_at(file, position + _OGG_HEADER_BYTES - 1, 1), "big")
    return _OGG_HEADER_BYTES + segments + sum(file.read(segments))
