import time

from django.db import connections, router, transaction

from soundsearch.models.analysis import Analysis, Prediction, Vector, packed, unpacked
from soundsearch.models.library import Entry, Labelled, Moment, State
from soundsearch.models.moderation import Correction, TrainedModel
from soundsearch.models.work import Example, Job, Priority, Sweep

__all__ = [
    "Analysis",
    "Correction",
    "Entry",
    "Example",
    "Job",
    "Labelled",
    "Moment",
    "Prediction",
    "Priority",
    "State",
    "Sweep",
    "TrainedModel",
    "Vector",
    "atomic",
    "database",
    "let_others_write",
    "packed",
    "unpacked",
]


def database() -> str:
    return router.db_for_write(Entry)


def atomic() -> transaction.Atomic:
    """Begin such a block with a write: SQLite waits for a lock then, but not after a read."""
    return transaction.atomic(using=database())


def let_others_write() -> None:
    """Call between the transactions of a long job. SQLite has one lock, and no queue for it.

    A waiting writer tries again every 100 ms at most, so a shorter pause could pass it by.
    """
    if connections[database()].vendor == "sqlite":
        time.sleep(0.11)
