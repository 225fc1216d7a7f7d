import logging
import threading
import time
from collections.abc import Callable

from django.db import connections

logger = logging.getLogger(__name__)


class Background:
    """Runs a function in one thread at a time, and at most once in `rest` seconds."""

    def __init__(self, function: Callable[[], object], rest: float) -> None:
        self._function, self._rest = function, rest
        self._thread: threading.Thread | None = None
        self._started = -float("inf")

    def start(self) -> None:
        is_busy = self._thread and self._thread.is_alive()
        if not is_busy and time.monotonic() >= self._started + self._rest:
            self._started = time.monotonic()
            thread = threading.Thread(target=self._run, name="soundsearch-index", daemon=True)
            thread.start()
            self._thread = thread

    def wait(self, seconds: float | None) -> None:
        """Counted from the start, so that a long job keeps only the first requests waiting."""
        if self._thread:
            self._thread.join(seconds and max(self._started + seconds - time.monotonic(), 0))

    def _run(self) -> None:
        try:
            self._function()
        except Exception:
            logger.exception("Could not write the search index.")
        finally:
            connections.close_all()
