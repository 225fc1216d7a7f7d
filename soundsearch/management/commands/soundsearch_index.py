from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from soundsearch.indexing.reconciling import reconcile, requeue
from soundsearch.management import base
from soundsearch.models import Entry, State
from soundsearch.sources import get_source


class Command(base.Command):
    help = (
        "Index new and changed sounds, drop deleted ones, and publish pending work again. "
        "Safe to interrupt and to repeat."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        again = parser.add_mutually_exclusive_group()
        again.add_argument(
            "--retry", action="store_true", help="also try failed and skipped sounds again"
        )
        again.add_argument("--force", action="store_true", help="analyse every sound again")

    def handle(self, *args: Any, retry: bool, force: bool, verbosity: int, **options: Any) -> None:
        again = 0
        if retry or force:
            states = [State.FAILED, State.SKIPPED, *([State.DONE] if force else [])]
            again = requeue(Entry.objects.filter(state__in=states))
        total = get_source().sounds().count()
        with tqdm(total=total, unit=" sounds", disable=None if verbosity else True) as bar:
            report = reconcile(lambda checked: bar.update(checked - bar.n))
        if verbosity:
            self.stdout.write(
                f"Checked {report.checked} sounds: {report.added} new, {report.edited} edited, "
                f"{report.removed} removed, {report.queued + again} queued for analysis."
            )
        if not report.broker_answered:
            raise CommandError(
                "The Celery broker did not answer. The sounds are searchable by text and stay "
                "pending. Run this again once the broker is up."
            )
