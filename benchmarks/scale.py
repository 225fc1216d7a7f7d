"""Whole API requests at 10,000, 100,000 and 1,000,000 sounds: `sqlite` or `postgresql`."""

import multiprocessing
import sys
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from typing import Any

from django.db import connection
from django.db.models import Q
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import SOUNDS
from benchmarks.library import grow
from benchmarks.similarity import latency
from benchmarks.site import temporary_site
from benchmarks.timing import API, ask, milliseconds
from classifier.evaluation.findings import Table
from tests.servers import Redis, Worker, wait_for

SIZES = (10_000, 100_000, 1_000_000)
REQUESTS: dict[str, list[dict[str, Any]]] = {
    "common word": [{"query": word} for word in ("water", "field")],
    "rare word": [{"query": word} for word in ("zipper", "accordion", "sleigh", "tractor")],
    "word + class": [{"query": q} for q in ("door + impact", "water + splash", "field + impact")],
    "blended": [{"query": q} for q in ("door slam", "metal scrape", "water drip")],
    "class only": [{"query": name} for name in ("impact", "pour", "liquid")],
    "deep page": [{"query": q, "page": 10} for q in ("water", "field", "impact")],
}
_LOAD_SECONDS = 20


def icontains(request: dict[str, Any]) -> None:
    """What a site writes first: every word in any field, most downloaded first, with a count."""
    from tests.hosts.plain.models import Sound

    sounds = Sound.objects.filter(is_public=True, seconds__lt=20).order_by("-downloads")
    for word in request["query"].replace("+", " ").split():
        fields = (Q(**{f"{name}__icontains": word}) for name in ("title", "keywords", "notes"))
        sounds = sounds.filter(Q(*fields, _connector=Q.OR))
    start = 15 * (request.get("page", 1) - 1)
    sounds.count(), list(sounds[start : start + 15])


def requests(size: int) -> None:
    rows = {}
    for name, cases in REQUESTS.items():
        if name == "deep page":  # One result in 666 sounds: page 100 at a million.
            cases = [case | {"page": max(2, size // 10_000)} for case in cases]
        with CaptureQueriesContext(connection) as queries:
            ask(cases[0])
        count = len(queries)
        list(map(ask, cases))
        ours, plain = milliseconds(ask, cases * 10), milliseconds(icontains, cases)
        rows[name] = ours | {
            "queries": count,
            "icontains median ms": plain["median ms"],
            "times as fast": plain["median ms"] / ours["median ms"],
        }
    print(Table(f"{size:,} sounds on {connection.vendor}", rows).text(), flush=True)


def upkeep(size: int) -> None:
    from django.contrib.auth.models import User

    from soundsearch.indexing.reconciling import reconcile

    client = Client()
    client.force_login(
        User.objects.get_or_create(username="a", is_staff=True, is_superuser=True)[0]
    )
    for page in ("entry/", "entry/?q=water", "entry/review/", "entry/status/"):
        print(f"Admin {page}:", milliseconds(client.get, [f"/admin/soundsearch/{page}"] * 5))
    started = time.perf_counter()
    print(f"{reconcile()} took {time.perf_counter() - started:.0f} s")
    sizes = {
        "sqlite": "SELECT tbl_name, sum(pgsize) FROM dbstat "
        "JOIN sqlite_schema USING (name) GROUP BY 1",
        "postgresql": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
    }
    with connection.cursor() as cursor:
        cursor.execute(sizes[connection.vendor])
        ours = {name: round(n / size) for name, n in cursor.fetchall() if "soundsearch" in name}
    print(
        "Bytes a sound, without features:", {name: n for name, n in ours.items() if n}, flush=True
    )


def _visit(seed: int) -> Counter[int]:
    cases = [case for group in REQUESTS.values() for case in group]
    statuses, deadline = Counter[int](), time.monotonic() + _LOAD_SECONDS
    for case in cycle(cases[seed:] + cases[:seed]):
        if time.monotonic() > deadline:
            break
        statuses[Client(raise_request_exception=False).get(API, case).status_code] += 1
    return statuses


def under_load(media: Path) -> None:
    from soundsearch.models import Job
    from tests.hosts import app
    from tests.hosts.plain.models import Sound

    (media / "new.ogg").write_bytes(next((SOUNDS / "esc10/rain").iterdir()).read_bytes())
    with Redis() as redis:
        app.conf.broker_write_url = redis.url
        for _ in range(1000):
            Sound.objects.create(title="new water", file="new.ogg")
        with Worker(concurrency=1):
            wait_for(lambda: Job.objects.count() < 1000)
            before = Job.objects.count()
            connection.close()
            with multiprocessing.get_context("fork").Pool(2) as visitors:
                statuses = sum(visitors.map(_visit, [0, 9]), Counter())
            analysed = before - Job.objects.count()
    print(
        f"Two web processes beside one worker: {statuses.total() / _LOAD_SECONDS:.0f} requests and "
        f"{analysed / _LOAD_SECONDS:.0f} analyses a second. Statuses: {dict(statuses)}"
    )


if __name__ == "__main__":
    with temporary_site(*sys.argv[1:]) as folder:
        for sounds in SIZES:
            grow(sounds)
            requests(sounds)
        upkeep(SIZES[-1])
        latency()
        under_load(folder)
