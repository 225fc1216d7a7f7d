"""A throwaway site to measure: the tests' plain host, on SQLite or PostgreSQL."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from tests.servers import PostgreSQL

SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA mmap_size=2000000000",
}


@contextmanager
def temporary_site(database: str = "sqlite") -> Iterator[Path]:
    """Sets Django up, so import the app's models only inside. Yields the media folder."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = f"sqlite:///{folder}/db.sqlite3"
        if database == "postgresql":
            url = stack.enter_context(PostgreSQL()).url
        os.environ.update(
            DJANGO_SETTINGS_MODULE="tests.hosts.plain.settings",
            HOST_DATABASE_URL=url,
            HOST_MEDIA_ROOT=folder,
        )
        django.setup()
        if database == "sqlite":  # As docs/production.md advises.
            connection.settings_dict["OPTIONS"].update(SQLITE_OPTIONS)
        settings.SOUNDSEARCH["VECTOR_CACHE"] = folder
        call_command("migrate", run_syncdb=True, verbosity=0)
        yield Path(folder)
