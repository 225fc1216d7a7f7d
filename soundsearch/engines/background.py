import logging
import threading
import time
from collections.abc import Callable

from django.db import connections

logger = logging.getLogger(__name__)

REST_AFTER_FAILURE = 5


class Background:
    """Runs a function in one thread at a time, and at most once in `rest` seconds."""

    def __init__(self, function: Callable[..., object], rest: float) -> None:
        self._function, self._rest = function, rest
        self._thread: threading.Thread | None = None
        self._started = self._due = -float("inf")
        self.error: Exception | None = None
        """Of the last run that has ended."""

    @property
    def is_busy(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    @property
    def is_this_thread(self) -> bool:
        return self._thread is threading.current_thread()

    def start(self, *arguments: object, at_once: bool = False) -> bool:
        """Tells whether a run began."""
        if self.is_busy or (time.monotonic() < self._due and not at_once):
            return False
        self._started = time.monotonic()
        self._due = self._started + self._rest
        thread = threading.Thread(
            target=self._run, args=arguments, name="soundsearch-index", daemon=True
        )
        thread.start()
        self._thread = thread
        return True

    def wait(self, seconds: float | None) -> None:
        """Counted from the start, so that a long job keeps only the first requests waiting."""
        if self._thread:
            self._thread.join(seconds and max(self._started + seconds - time.monotonic(), 0))

    def _run(self, *arguments: object) -> None:
        try:
            self._function(*arguments)
            self.error = None
        except Exception as error:
            logger.exception("Could not update the search index.")
            self.error, self._due = error, time.monotonic() + REST_AFTER_FAILURE
        finally:
            connections.close_all()
