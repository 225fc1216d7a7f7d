"""The vectors of a folder's files, kept between runs."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from classifier.encoder.folders import cache_home
from classifier.errors import ClassifierError, ModelError, SkippedAudio, UnreadableAudio
from classifier.models import archive
from classifier.training.dataset import audio_files

Describe = Callable[[Path], np.ndarray]
_SAVE_EVERY = 500


def folder_rows(folder: Path, describe: Describe, key: str) -> tuple[list[Path], np.ndarray]:
    """Each usable file, and its row. Only files that have changed since the last run are read."""
    files = audio_files(folder)
    stamps = {path: _stamp(path, folder) for path in files}
    name = hashlib.sha256(ascii([str(folder.resolve()), key]).encode()).hexdigest()[:16]
    cache = cache_home() / "folders" / f"{name}.npz"
    known = _read(cache)
    known = {stamp: known[stamp] for stamp in stamps.values() if stamp in known}
    if new := [path for path in files if stamps[path] not in known]:
        from classifier.training.extraction import in_parallel

        results = in_parallel(_described, [(describe, path) for path in new], "Analysing")
        for number, (path, result) in enumerate(zip(new, results, strict=True), 1):
            if isinstance(result, OSError):  # The disk may answer next time.
                tqdm.write(f"Left out {path}: {result}", sys.stderr)
            else:
                known[stamps[path]] = result
            if number % _SAVE_EVERY == 0 or number == len(new):
                _write(cache, known)
    rows = {}
    for path in files:
        if isinstance(row := known.get(stamps[path]), str):
            print(f"Left out {path}: {row}", file=sys.stderr)
        elif row is not None:
            rows[path] = row
    if not rows:
        raise ClassifierError(f"{folder} holds no audio.")
    return list(rows), np.stack(list(rows.values()))


def _described(describe: Describe, path: Path) -> np.ndarray | str | OSError:
    try:
        return describe(path)
    except (UnreadableAudio, SkippedAudio) as error:
        return str(error)
    except OSError as error:
        return error


def _stamp(path: Path, folder: Path) -> str:
    facts = path.stat()
    return f"{facts.st_size} {facts.st_mtime_ns} {path.relative_to(folder)}"


def _read(cache: Path) -> dict[str, Any]:
    try:
        stored = archive.unpack("folder", archive.read_file(cache, ""))
    except ModelError:
        return {}
    rows = zip(stored.manifest["stamps"], stored.arrays["rows"], strict=True)
    return {**stored.manifest["problems"], **dict(rows)}


def _write(cache: Path, known: dict[str, Any]) -> None:
    problems = {stamp: row for stamp, row in known.items() if isinstance(row, str)}
    stamps = [stamp for stamp in known if stamp not in problems]
    manifest, rows = {"stamps": stamps, "problems": problems}, [known[s] for s in stamps]
    with suppress(OSError):  # Without a cache, the next run is only slower.
        cache.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(cache.with_suffix(".lock")):
            cache.write_bytes(archive.pack("folder", manifest, {"rows": np.array(rows)}))
