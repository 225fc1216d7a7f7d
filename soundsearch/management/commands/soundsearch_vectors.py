from typing import Any

from django.core.management.base import CommandError
from django.db import DatabaseError

from soundsearch import conf
from soundsearch.engines import follower, pgvector
from soundsearch.engines.base import Unavailable
from soundsearch.management import base
from soundsearch.models import Entry


class Command(base.Command):
    help = "Build the search index ahead of the first search, and pgvector's table if it is used."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if conf.options().VECTOR_BACKEND == "pgvector":
                pgvector.build()
            follower().rebuild()
        except (DatabaseError, OSError, Unavailable) as error:
            raise CommandError(f"Could not build the index: {error.__cause__ or error}") from error
        self.stdout.write(f"The index holds {Entry.objects.count():,} sounds.")
