import json
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.utils.timesince import timesince

from soundsearch.indexing.status import status, unindexed
from soundsearch.management import base


class Command(base.Command):
    help = "Show how far the analysis has come, and what failed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        now, unseen, write = status(), unindexed().count(), self.stdout.write
        if options["json"]:
            facts = {**asdict(now), "unindexed": unseen, "warnings": now.warnings}
            write(json.dumps(facts, cls=DjangoJSONEncoder))
            return
        for state in ("done", "pending", "failed", "skipped"):
            write(f"{state:<8}{getattr(now, state):>10,}")
        if unseen:
            write(f"{unseen:,} sounds are not indexed yet. Run soundsearch_index.")
        if now.pending and now.per_minute:
            minutes = now.pending / now.per_minute
            write(f"{now.per_minute:,.0f} a minute: about {minutes:,.0f} min to go.")
        last = f"{timesince(now.last_reconcile)} ago" if now.last_reconcile else "never"
        write(f"Model {now.model}. Last reconcile: {last}.")
        if now.awaiting_rescore:
            write(f"{now.awaiting_rescore:,} sounds are still to be re-scored by that model.")
        if now.without_embedding:
            write(f"{now.without_embedding:,} sounds have no embedding. {now.encoder_note}")
        for problem in now.problems:
            # repr() keeps a title's control characters away from the terminal.
            write(f"{problem.state} #{problem.id} {problem.title!r}: {problem.reason}")
        if more := now.failed + now.skipped - len(now.problems):
            write(f"...and {more:,} more.")
        for warning in now.warnings:
            write(self.style.WARNING(f"Warning: {warning}"))
