"""Read a sound's file from the host's storage, and tell the storage's faults from bad audio."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, cast

from celery.exceptions import SoftTimeLimitExceeded
from django.db.models import Model

from soundsearch.sources import SoundSource


class StorageError(Exception):
    """The file is missing or could not be read. The message is fit to show to a moderator."""


class _GuardedFile:
    """Remembers a failed read, which the decoder would pass over as a damaged packet."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.error: StorageError | None = None

    def read(self, size: int = -1) -> bytes:
        return self._call("read", size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._call("seek", offset, whence)

    def tell(self) -> int:
        return self._call("tell")

    def _call(self, method: str, *arguments: int) -> Any:
        try:
            with _as_storage_error():
                return getattr(self._file, method)(*arguments)
        except StorageError as error:
            self.error = error
            raise


@contextmanager
def opened(sound: Model, source: SoundSource) -> Iterator[IO[bytes]]:
    """The sound's file. If any read of it fails, the block ends with `StorageError`."""
    with ExitStack() as stack:
        with _as_storage_error():
            file = _GuardedFile(stack.enter_context(source.open_audio(sound)))
        try:
            yield cast(IO[bytes], file)
        finally:
            if file.error:
                raise file.error


def version(sound: Model, source: SoundSource) -> str:
    """A cheap sign that the file may have changed. It is empty while the storage is down."""
    try:
        return short_hash(source.audio_version(sound))
    except Exception:  # Each storage has its own errors. The worker reports them.
        return ""


def short_hash(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()


def digest(file: IO[bytes]) -> str:
    hashed = hashlib.sha256()
    while block := file.read(2**20):
        hashed.update(block)
    return hashed.hexdigest()[:32]


@contextmanager
def _as_storage_error() -> Iterator[None]:
    try:
        yield
    except SoftTimeLimitExceeded:
        raise
    except FileNotFoundError as error:
        raise StorageError("The audio file is missing from storage.") from error
    except Exception as error:  # Each storage has its own errors.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise StorageError(f"The audio file could not be read ({cause}).") from error
