"""The index on disk: its columns, each with room to grow, then a manifest and a checksum."""

import hashlib
import json
import mmap
import os
import struct
import tempfile
import time
import weakref
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np
from django.db import connections
from filelock import FileLock, Timeout

from soundsearch.conf import options
from soundsearch.engines.cursor import Cursor
from soundsearch.engines.embedded.columns import Column
from soundsearch.engines.embedded.keywords import Keywords
from soundsearch.engines.embedded.table import Table
from soundsearch.models import database

_FOOTER = struct.Struct("<QI")
_BLOCK, _SCRATCH = 2**22, 32_000_000
# The room is a hole in the file, so it costs nothing until a process writes to its own copy.
_ROOM_SHARE, _LEAST_ROOM = 0.25, 20_000
_KEPT_SECONDS = 7 * 24 * 3600


def location(version: Any) -> Path | None:
    """None if this process has no folder that it may use.

    Each version has its own file, since the old and the new run side by side in a deployment.
    """
    settings = connections[database()].settings_dict
    is_file = connections[database()].vendor == "sqlite"
    name = os.path.abspath(settings["NAME"]) if is_file else settings["NAME"]
    stem = f"{_hash([settings['HOST'], settings['PORT'], name])}-{_hash(version)}"
    user = os.getuid() if hasattr(os, "getuid") else 0
    try:
        chosen = options().VECTOR_CACHE
        folder = Path(chosen or Path(tempfile.gettempdir(), f"soundsearch-{user}"))
        folder.mkdir(mode=0o777 if chosen else 0o700, parents=True, exist_ok=True)
        return folder / f"{stem}.index" if chosen or folder.lstat().st_uid == user else None
    except OSError:
        return None


def stamp(file: Path | int | None) -> object:
    """It changes when the file is written to or replaced. None if there is no file."""
    with suppress(OSError):
        if file is not None:
            facts = os.stat(file)
            return facts.st_ino, facts.st_size, facts.st_mtime_ns
    return None


@contextmanager
def locked(path: Path | None, *, wait: bool) -> Iterator[bool]:
    """Gives False if another process is writing. A file system without locks goes without."""
    with ExitStack() as stack:
        is_free = True
        try:
            if path:
                stack.enter_context(FileLock(path.with_suffix(".lock"), timeout=-1 if wait else 0))
        except (OSError, NotImplementedError) as error:
            is_free = not isinstance(error, Timeout)
        yield is_free


def write(path: Path, table: Table, version: Any) -> None:
    """Call with the file's lock, and a compacted table. Readers see the old file or the new."""
    groups = {f"keywords {name}": field.columns() for name, field in table.keywords.items()}
    groups |= {"entries": dict(table.of_entries), "items": dict(table.of_items)}
    groups["centres"] = {name: Column.of(array) for name, array in table.centres.items()}
    partial, layout, checksum = path.with_suffix(".partial"), [], 0
    path.parent.mkdir(mode=0o700, exist_ok=True)
    _remove_other_versions(path)
    try:
        with partial.open("wb") as file:
            for group, columns in groups.items():
                for name, column in columns.items():
                    values, start = np.ascontiguousarray(column.values), file.tell()
                    shape = (int(len(values) * (1 + _ROOM_SHARE)) + _LEAST_ROOM, *values.shape[1:])
                    layout.append((group, name, values.dtype.str, shape, len(values), start))
                    data = values.reshape(-1).view(np.uint8).data
                    file.write(data)
                    checksum = zlib.crc32(data, checksum)
                    end = start + values.itemsize * int(np.prod(shape))
                    file.seek(end + -end % mmap.PAGESIZE)
            facts = {"cursor": asdict(table.cursor), "trained_on": table.trained_on}
            manifest = json.dumps({"version": version, "layout": layout, **facts}).encode()
            file.write(manifest + _FOOTER.pack(len(manifest), zlib.crc32(manifest, checksum)))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read(path: Path, version: Any) -> Table | None:
    """None if the file is missing, damaged or of another version."""
    try:
        with path.open("rb") as file:
            return _read(file, version)
    except (OSError, ValueError, TypeError, KeyError, OverflowError, struct.error):
        return None


def _hash(facts: Any) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _remove_other_versions(path: Path) -> None:
    for other in path.parent.glob(f"{path.stem.partition('-')[0]}*"):
        with suppress(OSError):
            if other.stem != path.stem and time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()


def _watch(file: IO[bytes]) -> Callable[[], bool]:
    """It holds the file open, since another process may replace a damaged file under its name."""
    before = stamp(descriptor := os.dup(file.fileno()))

    def is_intact() -> bool:
        return stamp(descriptor) == before

    weakref.finalize(is_intact, os.close, descriptor)
    return is_intact


def _read(file: IO[bytes], version: Any) -> Table | None:
    is_intact = _watch(file)
    file.seek(-_FOOTER.size, os.SEEK_END)
    length, expected = _FOOTER.unpack(file.read())
    file.seek(-_FOOTER.size - length, os.SEEK_END)
    text = file.read(length)
    if (manifest := json.loads(text))["version"] != version:
        return None
    mapped, checksum = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), 0
    groups: dict[str, dict[str, Column]] = defaultdict(dict)
    for group, name, dtype, shape, used, start in manifest["layout"]:
        column = groups[group][name] = Column(np.ndarray(shape, dtype, mapped, start), used)
        # Reading the file, and not the map, keeps pages that no search needs out of this process.
        file.seek(start)
        for left in range(column.values.nbytes, 0, -_BLOCK):
            checksum = zlib.crc32(file.read(min(left, _BLOCK)), checksum)
    if zlib.crc32(text, checksum) != expected:
        return None
    # Freeing one large block makes glibc keep that much for later. Otherwise it would return a
    # search's temporary arrays to the system each time, and fetching them again doubles its time.
    np.empty(min(len(mapped) // 50, _SCRATCH), np.uint8)
    of_entries, of_items, centres = (groups.pop(name) for name in ("entries", "items", "centres"))
    count = of_entries["entry"].length
    return Table(
        cursor := Cursor.from_json(manifest["cursor"]),
        {name.removeprefix("keywords "): Keywords.from_columns(c) for name, c in groups.items()},
        of_entries,
        of_items,
        np.ones(count, bool),
        {name: column.values for name, column in centres.items()},
        manifest["trained_on"],
        count,
        cursor.last,
        is_intact,
    )
