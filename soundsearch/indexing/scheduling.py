"""Order the work: visitors' files, then uploads, then long files and the backfill.

Brokers disagree on priorities, and some have none. So every task, whichever sound it was
published for, first serves what is more urgent, and a long one keeps doing so between blocks.
"""

import time

from soundsearch.indexing.analysing import Postponed, analyse_sound
from soundsearch.models import Priority
from soundsearch.query_files.analysing import analyse_waiting_files
from soundsearch.work import jobs, publishing

_LOOK_UP_EVERY_SECONDS = 0.5
_SHORT_SECONDS = 60
_MAX_IN_A_ROW = 20


def run_job(entry_id: int) -> None:
    analyse_waiting_files()
    if not jobs.available().filter(pk=entry_id, priority=Priority.UPLOAD).exists():
        serve_uploads()
    if lease := jobs.Lease.take(entry_id):
        analyse_sound(lease, _ServeUrgentWork())
    _announce_if_left(entry_id)
    publishing.top_up()


def serve_waiting() -> None:
    """Long work calls this now and then, so that urgent work does not wait for it."""
    analyse_waiting_files()
    serve_uploads()


def serve_uploads() -> None:
    # Only first attempts: a file that has killed a worker must not take another job with it.
    waiting = jobs.available().filter(
        published__in=[True, False], priority=Priority.UPLOAD, attempts=0
    )
    for entry_id in waiting.order_by("entry").values_list("pk", flat=True)[:_MAX_IN_A_ROW]:
        if lease := jobs.Lease.take(entry_id):
            try:
                analyse_sound(lease, _postpone_if_long)
            except Postponed:
                lease.hand_back(Priority.LONG_UPLOAD)
            _announce_if_left(entry_id)


def _announce_if_left(entry_id: int) -> None:
    """Any earlier message may have reached another worker while this one held the job."""
    if (seconds := jobs.seconds_until_available(entry_id)) is not None:
        publishing.announce([entry_id], countdown=seconds + 0.1 if seconds else None)


class _ServeUrgentWork:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, decoded_seconds: float) -> None:
        if time.monotonic() - self._last > _LOOK_UP_EVERY_SECONDS:
            serve_waiting()
            self._last = time.monotonic()


def _postpone_if_long(decoded_seconds: float) -> None:
    if decoded_seconds > _SHORT_SECONDS:
        raise Postponed
