"""Whole API requests at 10,000 and a million sounds.

The arguments are `sqlite`, `postgresql` or `opensearch`; a seed; and one size in place of those.
"""

import gc
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client

from benchmarks import SOUNDS, hybrid_peer, peers, report, size
from benchmarks.library import LICENCES, grow, public_ids
from benchmarks.queries import Cases, by_words, common_words
from benchmarks.site import add_sound, temporary_site
from benchmarks.timing import API, ask, milliseconds
from tests.servers import OpenSearch, Redis, Worker, wait_for

SIZES = size((10_000, 1_000_000), (300,))
FACETS = {"facets": "tag,licence,author"}
_LOAD_SECONDS = size(15, 1)


def cases(seed: int, sounds: int) -> Cases:
    found, random = by_words(seed), np.random.default_rng(seed)
    common = found["common word"]
    options = {"sort": "-created", "licence": LICENCES[:2], "group": "pack"}
    found["sorted, filtered, grouped"] = [case | options for case in common]
    if sounds >= 1_000_000:
        found["the same, page 100"] = [case | options | {"page": 100} for case in common]
    filters = [{}, {"licence": "sampling"}, {"event": "pour", "max_duration": 5}, common[0]]
    found["similar, any filter"] = [
        {"similar_to": pk, **each} for pk, each in zip(public_ids(random, sounds), cycle(filters))
    ]
    described = [{"query": case["query"]} for case in common[::2] + found["two tags"][::2]]
    found["description, new"] = list({case["query"]: case for case in described}.values())
    found["description, cached"] = found["description, new"]
    found["under 0.1 s"] = [case | {"max_duration": 0.1} for case in common]
    return {name: [case | FACETS for case in group] for name, group in found.items()}


def requests(seed: int, sounds: int) -> dict[str, dict[str, float]]:
    started = time.perf_counter()
    call_command("soundsearch_vectors", verbosity=0)
    print(f"Building the index took {time.perf_counter() - started:.0f} s.")
    for group in cases(seed + 1000, sounds).values():  # Other words warm the process up.
        list(map(ask, group[:8]))
    gc.collect()
    gc.freeze()  # The benchmark's own tables would make each full collection a long one.
    rows = {name: milliseconds(ask, group) for name, group in cases(seed, sounds).items()}
    random, words = np.random.default_rng(seed), common_words()
    typed = [word[: random.integers(1, 5)] for word in random.choice(words, 60)]
    typed += [
        f"{first} {start}"
        for first, start in zip(random.choice(words[:100], 30), typed, strict=False)
    ]
    rows["suggestions"] = milliseconds(
        lambda text: ask({"query": text}, "/find/api/suggest/"), typed
    )
    rows["just after a change"] = milliseconds(_after_a_change, by_words(seed)["common word"])
    with _downloads():
        recent = cases(seed, sounds)["description, cached"]
        rows["cached, at 50 downloads a second"] = milliseconds(ask, 3 * recent)
    engine = "OpenSearch" if settings.SOUNDSEARCH.get("SEARCH_ENGINE") else connection.vendor
    report(f"{sounds:,} sounds on {engine}, with counts and three facets", rows)
    return rows


@contextmanager
def _downloads() -> Iterator[None]:
    """Another process saves download counts meanwhile."""
    connection.close()  # The fork must open its own.
    process = (fork := multiprocessing.get_context("fork")).Process(
        target=_download, args=[stop := fork.Event()]
    )
    process.start()
    yield
    stop.set()
    process.join()
    assert process.exitcode == 0


def _download(stop: Any) -> None:
    from tests.hosts.freesound.models import Sound

    started = time.monotonic()
    for number, sound in enumerate(cycle(Sound.objects.all()[:1000])):
        if stop.wait(max(started + number / 50 - time.monotonic(), 0)):
            return
        sound.num_downloads += 1
        sound.save(update_fields=["num_downloads"])


def _after_a_change(case: dict[str, Any]) -> None:
    from soundsearch.models import changes

    changes.record([1])
    ask(case | FACETS)


Tops = dict[str, list[set[Any]]]


def nearest(seed: int, sounds: int) -> Tops:
    def top_ten(case: dict[str, Any]) -> set[Any]:
        return {(r["id"], r["start"]) for r in ask({**case, "page_size": 10})["results"]}

    kinds = ("similar, any filter", "description, new")
    return {kind: list(map(top_ten, cases(seed, sounds)[kind])) for kind in kinds}


def truly_nearest(seed: int, sounds: int) -> Tops:
    """By the embedded index, with every vector read."""
    from soundsearch.engines.embedded import ivf

    usual, ivf.EXACT = ivf.EXACT, 2 * sounds
    found, ivf.EXACT = nearest(seed, sounds), usual
    return found


def recall(found: Tops, truth: Tops) -> None:
    rows = {}
    for kind, tops in found.items():
        shared = [len(a & b) / len(b) for a, b in zip(tops, truth[kind], strict=True) if b]
        rows[kind] = {"recall at 10": np.mean(shared)}
    report("Against a scan of every vector", rows)


def _visit(seed: int) -> Counter[int]:
    mixed = [case | FACETS for row in zip(*by_words(seed).values(), strict=True) for case in row]
    client = Client(raise_request_exception=False)
    client.get(API, mixed[0])
    statuses, deadline = Counter[int](), time.monotonic() + _LOAD_SECONDS
    for case in cycle(mixed):
        if time.monotonic() > deadline:
            break
        statuses[client.get(API, case).status_code] += 1
    return statuses


def under_load(seed: int) -> None:
    from soundsearch.models import Job
    from tests.hosts import app

    file = next((SOUNDS / "esc10/rain").iterdir())
    with Redis() as redis:
        app.conf.broker_write_url = redis.url
        for _ in range(count := size(500, 30)):
            add_sound("new water", file)
        with Worker(concurrency=1):
            wait_for(lambda: Job.objects.count() < count)
            before = Job.objects.count()
            connection.close()
            with multiprocessing.get_context("fork").Pool(2) as visitors:
                statuses = sum(visitors.map(_visit, [seed + 1, seed + 2]), Counter())
            analysed = before - Job.objects.count()
    app.conf.broker_write_url = None
    figures = {
        "requests": statuses[200],
        "failures": statuses.total() - statuses[200],
        "analyses": analysed,
    }
    rows = {name: {"a second": n / _LOAD_SECONDS} for name, n in figures.items()}
    report("Two web processes beside one worker", rows)


def on_opensearch(seed: int, sounds: int, truth: Tops) -> None:
    with OpenSearch(optimised=size(True, False)) as node:
        settings.SOUNDSEARCH |= {"SEARCH_ENGINE": node.url, "VECTOR_BACKEND": "pgvector"}
        requests(seed, sounds)
        recall(nearest(seed, sounds), truth)


def main(engine: str = "sqlite", seed: int = 1, only: int = 0) -> None:
    with temporary_site("sqlite" if engine == "sqlite" else "postgresql"):
        for sounds in (only,) if only else SIZES:
            grow(sounds)
            ours = requests(seed, sounds)
        recall(nearest(seed, sounds), truth := truly_nearest(seed, sounds))
        if engine == "opensearch":
            on_opensearch(seed, sounds, truth)
        else:
            peers.compare(ours, seed, sounds)
            under_load(seed)
            if engine == "sqlite":
                hybrid_peer.compare([c["query"] for c in cases(seed, sounds)["description, new"]])


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
