"""The pages, template tags, admin and functions, on the library that `benchmarks.scale` filled."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from django.db import transaction
from django.template import Context, Template
from django.test import Client

from benchmarks import report, size
from benchmarks.queries import common_words
from benchmarks.site import moderators_request
from benchmarks.timing import milliseconds

_ADMIN = "/admin/soundsearch/"


def measure(keys: list[int], sounds: int) -> None:
    import soundsearch
    from soundsearch.models import SiteClass
    from tests.hosts.freesound.models import Sound

    random, client, request = np.random.default_rng(keys), Client(), moderators_request()
    words = random.choice(common_words()[:300], len(keys)).tolist()
    found = Sound.objects.filter(pk__in=keys)
    cases = list(zip(words, found, strict=True))[: size(12, 2)]

    def get(url: str, **parameters: Any) -> None:
        assert client.get(url, parameters).status_code == 200, url

    def tag(name: str) -> Callable[..., object]:
        template = Template(f"{{% load soundsearch %}}{{% soundsearch_{name} sound %}}")
        return lambda _, sound: template.render(Context({"sound": sound, "request": request}))

    def teach(word: str, sound: Any) -> None:
        made = SiteClass.objects.get_or_create(name=word, phrase=word)[0]
        get(f"{_ADMIN}siteclass/{made.pk}/")

    hits = (1 + random.choice(sounds, min(1000, sounds), replace=False)).tolist()
    actions: dict[str, Callable[..., object]] = {
        "the search page": lambda word, _: get("/find/", query=word),
        "the front page": lambda *_: get("/find/"),
        "search()": lambda word, _: soundsearch.search(word),
        "rerank(), 1,000 hits": lambda word, _: soundsearch.rerank(hits, word),
        "suggest_tags()": lambda _, sound: soundsearch.suggest_tags(sound),
        "export(), 1,000 sounds": lambda *_: list(islice(soundsearch.export(), 1000)),
        "soundsearch_similar": tag("similar"),
        "soundsearch_labels": tag("labels"),
        "admin, list": lambda *_: get(f"{_ADMIN}entry/"),
        "admin, search": lambda word, _: get(f"{_ADMIN}entry/", q=word),
        "admin, review": lambda *_: get(f"{_ADMIN}entry/review/"),
        "admin, status": lambda *_: get(f"{_ADMIN}entry/status/"),
        "admin, a class's preview": teach,
    }
    client.force_login(request.user)
    with transaction.atomic():
        rows = {
            name: milliseconds(lambda case, action=action: action(*case), cases)
            for name, action in actions.items()
        }
        transaction.set_rollback(True)
    report(f"Other interfaces at {sounds:,} sounds", rows)
