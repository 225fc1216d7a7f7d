"""The same words through the last release, django-watson and PostgreSQL's own text search."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command, get_commands
from django.db import connection

from benchmarks import SOUNDS, TINY, report
from benchmarks.queries import by_words
from benchmarks.releases import checkout
from benchmarks.timing import milliseconds

RELEASE = "a2d633b"
_TEXT_CASES = ("common word", "rarer word", "two tags")
_TAGS = (
    "coalesce((SELECT string_agg(t.name, ' ') FROM freesound_soundtag st "
    "JOIN freesound_tag t ON t.id = st.tag_id WHERE st.sound_id = s.id), '')"
)
_IN_THE_RELEASE = """
import contextlib, json, sys
from benchmarks import scale
database, seed, sounds = json.load(sys.stdin)
with contextlib.redirect_stdout(sys.stderr), scale.temporary_site(database):
    scale.grow(sounds)
    rows = scale.requests(seed, sounds)
print(json.dumps(rows))
"""


def compare(ours: dict[str, dict[str, float]], seed: int, sounds: int) -> None:
    """GIN and django-watson give a page and a count, with no facets and no HTTP."""
    peers, cases = {} if TINY else {RELEASE: released(seed, sounds)}, by_words(seed)
    if connection.vendor == "postgresql":
        for name, search in (("GIN", postgres_search()), ("watson", watson_search())):
            list(map(search, cases["common word"][:8]))
            peers[name] = {kind: milliseconds(search, cases[kind]) for kind in _TEXT_CASES}
    rows = {}
    for kind in ours if peers else ():
        times = {
            name: each.get(kind, {}).get("p95 ms", float("inf")) for name, each in peers.items()
        }
        rows[kind] = {"ours": ours[kind]["p95 ms"], **times}
        rows[kind]["times as fast"] = min(times.values()) / ours[kind]["p95 ms"]
    if rows:
        report("The 95th percentile in ms", rows)


def released(seed: int, sounds: int) -> dict[str, dict[str, float]]:
    """It answers the same requests about the same sounds."""
    with checkout(RELEASE) as folder:
        output = subprocess.check_output(
            [sys.executable, "-c", _IN_THE_RELEASE],
            input=json.dumps([connection.vendor, seed, sounds]).encode(),
            cwd=folder,
            env={**os.environ, "SOUNDS": str(SOUNDS.resolve()), "PYTHONPATH": str(folder)},
        )
    return json.loads(output)


def postgres_search() -> Callable[[dict[str, Any]], object]:
    """A stored `tsvector` with a GIN index, as Django's documentation advises."""
    from django.contrib.postgres.search import SearchQuery, SearchRank, SearchVectorField
    from django.db.models.expressions import RawSQL

    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE freesound_sound ADD search tsvector")
        cursor.execute(
            f"UPDATE freesound_sound s SET search = setweight(to_tsvector('english', {_TAGS}), 'A')"
            " || setweight(to_tsvector('english', original_filename), 'B')"
        )
        cursor.execute("SET maintenance_work_mem = '1GB'")
        cursor.execute("CREATE INDEX ON freesound_sound USING gin (search)")
        cursor.execute("VACUUM FULL ANALYZE freesound_sound")
    vector = RawSQL("search", [], SearchVectorField())

    def search(case: dict[str, Any]) -> object:
        query = SearchQuery(case["query"], config="english")
        found = _listed().alias(vector=vector).filter(vector=query)
        return found.count(), list(found.order_by(SearchRank(vector, query).desc())[:15])

    return search


def watson_search() -> Callable[[dict[str, Any]], object]:
    """Its table is filled by one statement, since `buildwatson` takes an hour for a million."""
    apps.set_installed_apps([*settings.INSTALLED_APPS, "watson"])
    from django.contrib.contenttypes.models import ContentType
    from watson import search as watson

    get_commands.cache_clear()
    call_command("migrate", "watson", verbosity=0)
    watson.register(_listed().model)
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO watson_searchentry (engine_slug, content_type_id, object_id, "
            "object_id_int, title, description, content, url, meta_encoded) "
            f"SELECT 'default', %s, id::text, id, original_filename, {_TAGS}, '', '', '{{}}' "
            "FROM freesound_sound s",
            [ContentType.objects.get_for_model(_listed().model).pk],
        )
        cursor.execute("VACUUM ANALYZE watson_searchentry")

    def search(case: dict[str, Any]) -> object:
        found = watson.filter(_listed(), case["query"])
        return found.count(), list(found[:15])

    return search


def _listed() -> Any:
    from tests.hosts.freesound.models import Sound

    return Sound.objects.filter(moderation_state="OK", duration__lt=20)
