"""The vectors as one memory-mapped file, in which row n is the `Vector` with id n."""

import hashlib
import os
import random
import tempfile
import time
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from classifier.models.similarity import DIMENSIONS, load_space
from soundsearch.backends.vectors.base import current_vectors
from soundsearch.conf import options
from soundsearch.models import Vector, database

FRESH_SECONDS = 1.0
# A row is stamped before it is committed, and by another machine's clock.
_OVERLAP_SECONDS = 30
_ROW_BYTES = DIMENSIONS * 4
_BATCH = 5000
_SPOT_CHECK = 50


class SharedMatrix:
    def __init__(self) -> None:
        settings = connections[database()].settings_dict
        identity = [load_space().id, *(str(settings[key]) for key in ("HOST", "PORT", "NAME"))]
        name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
        self._file = _folder() / f"{name}.f32"
        # Its modification time says up to when the matrix is complete.
        self._marker = self._file.with_suffix(".synced")
        self._lock = FileLock(self._file.with_suffix(".lock"))

    def current(self) -> np.ndarray:
        if self._age() > FRESH_SECONDS:
            with self._lock:
                if self._age() > FRESH_SECONDS:
                    self._catch_up()
        return self._mapped()

    def rebuild(self) -> None:
        with self._lock:
            started, fresh = time.time(), self._file.with_suffix(".new")
            fresh.write_bytes(bytes(_ROW_BYTES))
            _copy(current_vectors(), fresh)
            fresh.replace(self._file)
            self._mark(started)

    def _age(self) -> float:
        if not (self._marker.exists() and self._file.exists()):
            return float("inf")
        return abs(time.time() - self._marker.stat().st_mtime)

    def _catch_up(self) -> None:
        started, age = time.time(), self._age()
        if age != float("inf"):
            since = timezone.now() - timedelta(seconds=age + _OVERLAP_SECONDS)
            _copy(current_vectors().filter(stored_at__gte=since), self._file)
            if self._agrees(current_vectors().filter(stored_at__lt=since)):
                self._mark(started)
                return
        self.rebuild()

    def _agrees(self, settled: QuerySet[Vector]) -> bool:
        """A spot check, which notices a database that was restored or swapped under the file."""
        matrix = self._mapped()
        rows = current_vectors().filter(pk__gte=random.randrange(len(matrix))).order_by("pk")
        ids = list(rows.values_list("pk", flat=True)[:_SPOT_CHECK])
        return all(
            matrix[pk : pk + 1].tobytes() == bytes(data)
            for pk, data in settled.filter(pk__in=ids).values_list("pk", "data")
        )

    def _mark(self, moment: float) -> None:
        self._marker.touch()
        os.utime(self._marker, (moment, moment))

    def _mapped(self) -> np.ndarray:
        facts = self._file.stat()
        return _map(self._file, facts.st_ino, facts.st_size // _ROW_BYTES)


@lru_cache(maxsize=1)
def _map(file: Path, inode: int, rows: int) -> np.ndarray:
    """Kept between requests, since mapping the pages again costs more than the search."""
    return np.asarray(np.memmap(file, "<f4", "r", shape=(rows, DIMENSIONS)))


def _copy(vectors: QuerySet[Vector], file: Path) -> None:
    with file.open("r+b") as matrix:
        for pk, data in vectors.values_list("pk", "data").iterator(_BATCH):
            if matrix.tell() != pk * _ROW_BYTES:
                matrix.seek(pk * _ROW_BYTES)
            matrix.write(data)


def _folder() -> Path:
    if chosen := options().VECTOR_CACHE:
        Path(chosen).mkdir(parents=True, exist_ok=True)
        return Path(chosen)
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(tempfile.gettempdir(), f"soundsearch-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != user:
        raise ImproperlyConfigured(f"Another user owns {folder}. Set SOUNDSEARCH['VECTOR_CACHE'].")
    return folder
