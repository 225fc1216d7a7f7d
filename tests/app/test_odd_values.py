"""A value that the host cannot give for one sound costs that sound that value alone."""

from datetime import date, datetime, timezone

import pytest
from django.db import connection

from soundsearch import search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.sources import get_source
from tests.app.conftest import API, PAGE, shown, soup
from tests.library import titles

FINE = {"number": 5, "date": date(2020, 1, 1), "choice": "x"}


def fail():
    raise KeyError("no such thing")


def bad_json():
    with connection.cursor() as cursor:
        cursor.execute("SELECT json_extract('{', '$')")


@pytest.mark.parametrize(
    ("kind", "odd"),
    [
        ("choice", fail),
        *[("choice", bad_json)] * (connection.vendor == "sqlite"),
        ("number", lambda: "abc"),
        ("number", lambda: 10**400),
        ("date", lambda: "May"),
        ("date", lambda: datetime.min),
        ("date", lambda: datetime.max.replace(tzinfo=timezone.utc)),
    ],
)
def test_an_odd_value_of_a_field(library, configure, client, caplog, kind, odd):
    bad, _ = library.add("Odd door", "impact", 0.9), library.add("Fine door", "impact", 0.8)
    own = {kind: lambda sound: odd() if sound.pk == bad.pk else FINE[kind]}
    configure(FIELDS={"extra": own, "other": {"choice": lambda sound: "kept"}})
    for _ in range(2):
        reconcile()
        results = client.get(API, {"query": "door + impact", "other": "kept"}).json()["results"]
        assert [result["fields"]["extra"] is None for result in results] == [True, False]
        assert shown(soup(client.get(PAGE, {"query": "door + impact"}))) == [
            "Odd door",
            "Fine door",
        ]
    [message] = [record.getMessage() for record in caplog.records if "Sound " in record.msg]
    assert f"Sound {bad.pk} goes without its field extra" in message


@pytest.mark.parametrize(
    ("getter", "odd"),
    [
        *((name, fail) for name in ("description", "tags", "page_url", "audio_url", "duration")),
        ("downloads", lambda: 10**400),
        ("result_fields", lambda: {"gain": [float("nan")]}),
        ("description", lambda: "\udc80"),
    ],
)
def test_an_odd_value_of_a_getter(library, monkeypatch, client, getter, odd):
    monkeypatch.setattr(type(get_source()), getter, lambda self, sound: odd())
    library.upload("Door", "door")
    reconcile()
    library.work()
    assert titles(search("door + impact")) == ["Door"]
    assert shown(soup(client.get(PAGE, {"query": "door"}))) == ["Door"]

    assert client.get(API, {"query": "door"}).json()["count"] == 1
