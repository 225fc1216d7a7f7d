"""Do long work a few seconds at a time, so that uploads never wait long for a worker."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

Step = TypeVar("Step")
SECONDS = 2.0


def run_slice(steps: Iterable[Step], continue_after: Callable[[Step], object]) -> bool:
    """Take steps until the time is up, then call `continue_after`. True if none was left."""
    deadline = time.monotonic() + SECONDS
    for step in steps:
        if time.monotonic() > deadline:
            continue_after(step)
            return False
    return True
