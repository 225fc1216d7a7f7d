"""Each feature through each interface, but for the searches that `benchmarks.scale` times.

`library [sqlite | postgresql] [SIZE]` takes 1,000 and a million sounds. `files` takes a recording
of half a minute, and one of an hour.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.core.management import call_command
from django.core.paginator import Paginator
from django.db import transaction
from django.template import Context, Template
from django.test import Client

from benchmarks import report, size
from benchmarks.library import grow, public_ids
from benchmarks.long_recordings import write_recording
from benchmarks.phrases import EVERYDAY
from benchmarks.queries import common_words
from benchmarks.site import add_sound, analyse_all, moderators_request, temporary_site
from benchmarks.timing import milliseconds
from classifier.taxonomy import GAVER_EVENTS

Actions = dict[str, Callable[[str, Any], object]]
"""Each is given some words and a sound."""

_ADMIN, _API = "/admin/soundsearch/", "/find/api/sounds/"
_CASES = size(12, 1)


class Moderator:
    def __init__(self, *, sees_all: bool = True) -> None:
        self.request, self.client = moderators_request(sees_all=sees_all), Client()
        self.client.force_login(self.request.user)

    def get(self, url: str, **parameters: Any) -> None:
        response = self.client.get(url, parameters)
        assert response.status_code == 200, (url, response.status_code)
        response.getvalue()

    def tag(self, words: str) -> Callable[[str, Any], object]:
        template = Template(f"{{% load soundsearch %}}{{% soundsearch_{words} %}}")
        return lambda _, sound: template.render(Context({"sound": sound, "request": self.request}))


def library(database: str = "sqlite", only: str = "") -> None:
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    with temporary_site(database) as folder:
        from tests.hosts.freesound.models import Sound

        for sounds in (int(only),) if only else size((1000, 1_000_000), (300,)):
            grow(sounds)
            call_command("soundsearch_vectors", verbosity=0)
            random = np.random.default_rng(sounds)
            some = list(Sound.objects.filter(pk__in=public_ids(random, sounds))[:_CASES])
            ids = (1 + random.permutation(sounds)[:10_000]).tolist()
            for name, action in _on_a_library(ids).items():
                # Each gets new words, since a description's vector is kept.
                words = random.choice(common_words()[:600], len(some)).tolist()
                rows[name][f"{sounds:,}"] = _median(action, list(zip(words, some, strict=True)))
            for name, action in (
                ("admin, publishing a class", _publish),
                ("task, reconcile", _tick),
            ):
                rows[name][f"{sounds:,}"] = _median(action, [("rain", None)])
            for name, arguments in _commands(ids, folder).items():
                rows[name][f"{sounds:,}"] = _run("django", *arguments)
    report(f"Median ms on {database}, by the number of sounds", rows)


def _on_a_library(ids: list[int]) -> Actions:
    import soundsearch
    from soundsearch.models import SiteClass

    moderator = Moderator()
    get = moderator.get

    def preview(word: str, _: Any) -> None:
        get(f"{_ADMIN}siteclass/{SiteClass.objects.get_or_create(name=word, phrase=word)[0].pk}/")

    def relabel(_: str, sound: Any) -> None:
        response = moderator.client.post(f"{_API}{sound.pk}/label/", {"label": "wind"})
        assert response.status_code in (200, 201), response.content

    return {
        "page, front": lambda *_: get("/find/"),
        "page, a description": lambda word, _: get("/find/", query=word),
        "page, a word and a class": lambda word, _: get("/find/", query=f"{word} + impact"),
        "page, similar": lambda _, sound: get("/find/", similar_to=sound.pk),
        "API, tags": lambda _, sound: get(f"{_API}{sound.pk}/tags/"),
        "API, relabel": relabel,
        "search()": lambda word, _: soundsearch.search(word),
        "search(), among many ids": lambda *_: soundsearch.search(ids=ids, event="impact"),
        "Results, in a Paginator": lambda w, _: list(Paginator(soundsearch.Results(w), 15).page(1)),
        "similar()": lambda _, sound: soundsearch.similar(sound),
        "rerank(), 1,000 hits": lambda word, _: soundsearch.rerank(ids[:1000], word),
        "rerank(), a recent query": lambda *_: soundsearch.rerank(ids[:1000], "heavy rain"),
        "suggest()": lambda word, _: soundsearch.suggest(word[:3]),
        "relabel()": lambda _, sound: soundsearch.relabel(sound, "drip"),
        "tag, similar": moderator.tag("similar sound"),
        "tag, tags": moderator.tag("tags sound as tags"),
        "tag, labels": moderator.tag("labels sound"),
        "admin, a class's preview": preview,
        **_in_the_admin(get),
        **{
            f"{name}, of the visible": action
            for name, action in _in_the_admin(Moderator(sees_all=False).get).items()
        },
    }


def _in_the_admin(get: Callable[..., None]) -> Actions:
    return {
        "admin, sounds": lambda *_: get(f"{_ADMIN}entry/"),
        "admin, sounds by probability": lambda *_: get(f"{_ADMIN}entry/", o=3),
        "admin, sounds with a word": lambda word, _: get(f"{_ADMIN}entry/", q=word),
        "admin, moments": lambda *_: get(f"{_ADMIN}moment/"),
        "admin, review of sounds": lambda *_: get(f"{_ADMIN}entry/review/"),
        "admin, review of moments": lambda *_: get(f"{_ADMIN}entry/review/", moments=1),
        "admin, status": lambda *_: get(f"{_ADMIN}entry/status/"),
    }


def _publish(name: str, _: Any) -> None:
    from soundsearch.models import SiteClass
    from soundsearch.teaching import publishing

    publishing.publish(SiteClass.objects.create(name=name, phrase=name))
    list(publishing.batches())


def _tick(*_: Any) -> None:
    """One run of the periodic task, with all its slices."""
    from soundsearch.indexing.reconciling import reconcile_in_slices
    from soundsearch.models import Sweep

    reconcile_in_slices(continuing=False)
    while Sweep.objects.get().left:
        reconcile_in_slices(continuing=True)


def _commands(ids: list[int], folder: Path) -> dict[str, list[Any]]:
    events = np.random.default_rng().choice(GAVER_EVENTS, size(1000, 5))
    rows = (f"{pk},{event}" for pk, event in zip(ids, events, strict=False))
    (labels := folder / "labels.csv").write_text("\n".join(["id,label", *rows]))
    return {
        "soundsearch_status": ["soundsearch_status"],
        "soundsearch_index, idle": ["soundsearch_index"],
        "soundsearch_export": ["soundsearch_export"],
        "soundsearch_labels export --all": ["soundsearch_labels", "export", "--all"],
        "soundsearch_labels import, 1,000": ["soundsearch_labels", "import", labels, "--apply"],
    }


def files() -> None:
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    with temporary_site(SOURCE="tests.hosts.freesound.search.SourceWithExcerpts") as folder:
        for seconds in size((30, 3600), (21,)):
            write_recording(path := folder / "recording.flac", seconds)
            sound, column = add_sound("ZOOM0007", path), f"{seconds} s"
            analyse_all()
            for name, action in _on_a_recording(seconds).items():
                phrases = np.random.default_rng().choice(list(EVERYDAY.values()), _CASES).tolist()
                rows[name][column] = _median(action, [(phrase, sound) for phrase in phrases])
            for command in ("classify", "segment"):
                rows[f"classifier {command}"][column] = _run("classifier", command, path)
    report("Median ms, by the length of a 24-bit stereo FLAC file", rows)


def _on_a_recording(seconds: int) -> Actions:
    import soundsearch

    moderator = Moderator()
    get, end = moderator.get, {"start": seconds - 8, "end": seconds - 3}
    starts = count(seconds - 8, 0.01)  # The app keeps an excerpt that it has cut.
    return {
        "page, timeline": lambda _, sound: get(f"/find/sounds/{sound.pk}/timeline/"),
        "page, timeline with a description": lambda words, sound: get(
            f"/find/sounds/{sound.pk}/timeline/", query=words
        ),
        "API, moments": lambda _, sound: get(f"{_API}{sound.pk}/moments/"),
        "API, moments as CSV": lambda _, sound: get(f"{_API}{sound.pk}/moments/", export="csv"),
        "API, a late excerpt": lambda _, sound: get(
            f"{_API}{sound.pk}/excerpt/", start=next(starts), end=seconds - 3
        ),
        "timeline()": lambda _, sound: soundsearch.timeline(sound),
        "relabel(), a moment": lambda _, sound: soundsearch.relabel(sound, "drip", **end),
        "tag, timeline": moderator.tag("timeline sound"),
    }


def _median(action: Callable[[str, Any], object], cases: list[tuple[str, Any]]) -> float:
    """What it writes is rolled back."""
    with transaction.atomic():
        times = milliseconds(lambda case: action(*case), cases)
        transaction.set_rollback(True)
    return round(times["median ms"])


def _run(*command: Any) -> float:
    """With the start of the process."""
    environment = {**os.environ, "HOST_SOUNDSEARCH": json.dumps(settings.SOUNDSEARCH)}
    started, program = time.perf_counter(), [sys.executable, "-m", *command]
    subprocess.run(program, env=environment, stdout=subprocess.DEVNULL, check=True)
    return round(1000 * (time.perf_counter() - started))


if __name__ == "__main__":
    _, part, *arguments = sys.argv
    {"library": library, "files": files}[part](*arguments)
