from typing import Any

from django.core.management.base import CommandError
from django.db import DatabaseError

from soundsearch.backends.vectors import vector_index
from soundsearch.backends.vectors.base import current_vectors
from soundsearch.management import base


class Command(base.Command):
    help = "Build the similarity index: pgvector's table, or this machine's shared matrix."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            vector_index().build()
        except DatabaseError as error:
            raise CommandError(f"Could not build the index: {error}") from error
        self.stdout.write(f"The index holds {current_vectors().count():,} vectors.")
