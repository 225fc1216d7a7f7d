import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from soundsearch.management import base
from soundsearch.retrieval import SearchError, export


class Command(base.Command):
    help = "Print each sound's labels and vector as JSON Lines. The last line holds a cursor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--since", metavar="CURSOR", help="only what has changed since")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            for record in export(options["since"]):
                self.stdout.write(json.dumps(record, default=str))
        except SearchError as error:
            raise CommandError(str(error)) from error
