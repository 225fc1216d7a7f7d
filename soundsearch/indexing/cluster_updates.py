"""Ask a worker to write the latest changes to OpenSearch, on a site that uses it."""

import time
from contextlib import suppress
from typing import Any

from soundsearch.conf import options
from soundsearch.engines import follower
from soundsearch.engines.base import Unavailable
from soundsearch.models import after_commit
from soundsearch.work import publishing

DELAY_SECONDS = 0.5
"""The task waits this long, so that one run covers all that a process changes in that time."""

_covered_until = 0.0


def on_change(**_signal: Any) -> None:
    if options().SEARCH_ENGINE:
        after_commit(_publish)


def update() -> None:
    # The client has logged the failure, and the next change or search tries again.
    with suppress(Unavailable):
        if options().SEARCH_ENGINE:
            follower().update()


def _publish() -> None:
    global _covered_until
    if (now := time.monotonic()) >= _covered_until:
        _covered_until = now + DELAY_SECONDS
        publishing.send("soundsearch.update_cluster", [()], countdown=DELAY_SECONDS, urgent=False)
