"""The manifest of a converted model, which tells whether its files are still as written."""

import json
import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

from classifier.errors import EncoderError

logger = logging.getLogger(__name__)

MANIFEST = "encoder.json"
_BLOCK = 2**16
_verifying = Lock()

Stamp = tuple[tuple[int, ...], ...]
"""Each file's inode, size and times. It changes when a file is written, replaced or opened up."""


@dataclass(frozen=True)
class Manifest:
    facts: dict[str, Any]
    stamp: Stamp


def write(folder: Path, **facts: Any) -> None:
    files = sorted(folder.iterdir())
    facts["sizes"] = {file.name: file.stat().st_size for file in files}
    facts["checksums"] = {file.name: _checksum(file) for file in files}
    (folder / MANIFEST).write_text(json.dumps(facts))


def read(folder: Path) -> Manifest | None:
    """None if the folder has none. Raises `EncoderError` if a file is damaged or unreadable.

    A process reads the files' content once, and again whenever one of them has been touched.
    """
    try:
        text = (folder / MANIFEST).read_bytes()
    except OSError:
        return None
    try:
        facts = json.loads(text)
        stamp = tuple(_stamp(folder / name) for name in facts["sizes"])
    except OSError as error:
        raise EncoderError(_unreadable(error)) from error
    except (ValueError, KeyError, TypeError) as error:
        raise EncoderError(f"{folder / MANIFEST} is damaged.") from error
    try:
        with _verifying:  # Threads that start together would each read everything.
            damaged = _damaged_file(folder, text, stamp)
    except OSError as error:
        raise EncoderError(_unreadable(error)) from error
    if damaged:
        raise EncoderError(f"{damaged} is damaged.")
    return Manifest(facts, stamp)


def _stamp(file: Path) -> tuple[int, ...]:
    facts = file.stat()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _unreadable(error: OSError) -> str:
    return f"{error.filename} cannot be read ({error.strerror})."


@lru_cache(maxsize=8)
def _damaged_file(folder: Path, text: bytes, _stamp: Stamp) -> Path | None:
    facts = json.loads(text)
    for name, size in facts["sizes"].items():
        file, checksum = folder / name, facts.get("checksums", {}).get(name)
        if file.stat().st_size != size or not _is_intact(file, checksum):
            logger.error("%s is damaged, and will not be used.", file)
            return file
    return None


def _is_intact(file: Path, checksum: int | None) -> bool:
    if checksum is None:
        # Format 2 stored no checksums. A crash or a broken copy leaves blocks of zeros.
        return bytes(_BLOCK) not in _blocks(file)
    return _checksum(file) == checksum


def _checksum(file: Path) -> int:
    checksum = 0
    for block in _blocks(file):
        checksum = zlib.crc32(block, checksum)
    return checksum


def _blocks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as opened:
        yield from iter(partial(opened.read, _BLOCK), b"")
