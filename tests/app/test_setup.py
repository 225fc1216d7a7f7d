import io

from django.core.management import call_command
from django.db import connection

from soundsearch import search


def test_the_host_passes_the_checks_and_needs_no_new_migration(db):
    output = io.StringIO()
    call_command("check", "--fail-level", "WARNING", stdout=output)
    call_command("makemigrations", "soundsearch", "--check", "--dry-run", stdout=output)
    assert "No changes detected" in output.getvalue()


def test_the_app_can_be_removed_and_installed_again(library):
    library.upload("Door")
    call_command("migrate", "soundsearch", "zero", verbosity=0)
    tables = [name for name in connection.introspection.table_names() if "soundsearch" in name]
    call_command("migrate", "soundsearch", verbosity=0)
    call_command("soundsearch_index", verbosity=0)
    assert (tables, search("door").count) == ([], 1)
