from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from soundsearch.backends.vectors import vector_index
from soundsearch.backends.vectors.base import current_vectors


class Command(BaseCommand):
    help = "Build the similarity index: pgvector's table, or this machine's shared matrix."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            vector_index().build()
        except DatabaseError as error:
            raise CommandError(f"Could not build the index: {error}") from error
        self.stdout.write(f"The index holds {current_vectors().count():,} vectors.")
