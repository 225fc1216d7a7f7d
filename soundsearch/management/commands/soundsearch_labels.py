import io
import sys
from pathlib import Path
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ObjectDoesNotExist
from django.core.management.base import CommandError, CommandParser

from soundsearch.labelling import label_files
from soundsearch.labelling.label_export import export
from soundsearch.management import base
from soundsearch.models import Entry


class Command(base.Command):
    help = "Export or import moderators' corrections as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["export", "import"])
        parser.add_argument("file", nargs="?", type=Path, help="export prints, if this is left out")
        parser.add_argument("--apply", action="store_true", help="import only previews without it")
        parser.add_argument("--all", action="store_true", help="export the model's labels too")
        parser.add_argument("--user", help="the username to record as the author of an import")

    def handle(self, *args: Any, action: str, file: Path | None, **options: Any) -> None:
        try:
            if action == "export":
                self._export(file, options["all"])
            elif file is None:
                raise CommandError("Name the file to import.")
            else:
                self._import(file, options["apply"], options["user"])
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from error
        except label_files.BadRows as error:
            raise CommandError(f"Nothing was imported.\n{error}") from error

    def _export(self, file: Path | None, with_predictions: bool) -> None:
        pieces = export(Entry.objects.all(), with_predictions=with_predictions)
        if file:
            with file.open("w", encoding="utf-8", newline="") as opened:
                opened.writelines(pieces)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):  # An export is UTF-8 in any locale.
                sys.stdout.reconfigure(encoding="utf-8")
            for piece in pieces:
                self.stdout.write(piece.removeprefix("\ufeff"), ending="")

    def _import(self, file: Path, apply: bool, username: str | None) -> None:
        try:
            user = username and get_user_model()._default_manager.get_by_natural_key(username)
        except ObjectDoesNotExist as error:
            raise CommandError(f"There is no user {username!r}.") from error
        with file.open("rb") as opened:
            data = opened.read(label_files.MAX_BYTES + 1)
        changes, unchanged, conflicts = label_files.preview(data, Entry.objects.all())
        for change in changes:
            target = change.target
            span = "" if target.start is None else f" {target.start:g} to {target.end:g} s"
            about = f", is it {change.class_name!r}" if change.class_name else ""
            about = ", category" if target.is_category else about
            labels = f"{change.previous or '-'} -> {change.label}"
            self.stdout.write(f"{change.title!r}{span}{about}: {labels}")
        for conflict in conflicts:
            self.stdout.write(f"Left out. {conflict!r}")
        if apply:
            label_files.apply(changes, user or None)
        verb = "Changed" if apply else "With --apply, this would change"
        self.stdout.write(
            f"{verb} {len(changes)} labels. {unchanged} were in force already, or not edited."
        )
