import io
import sys
from typing import Any

from django.core.management.base import BaseCommand

from soundsearch.models import reading_primary


class Command(BaseCommand):
    """The base of the app's commands."""

    def execute(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a title's letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        with reading_primary():
            return super().execute(*args, **options)
