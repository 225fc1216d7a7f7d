"""Inside an engine that the site keeps."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from soundsearch import export, relabel, rerank
from soundsearch.engines.cursor import prune
from soundsearch.indexing.reconciling import requeue
from soundsearch.models import Change, Entry
from soundsearch.retrieval import SearchError


def exported(*arguments):
    call_command("soundsearch_export", *arguments, stdout=(output := io.StringIO()))
    *records, last = map(json.loads, output.getvalue().splitlines())
    return {str(record["id"]): record for record in records}, last["cursor"]


def test_an_export_has_everything_and_the_next_only_what_changed(library):
    door, tune, gone = (library.add("x", label, 0.75) for label in ("impact", "music", "wind"))
    keys = [str(sound.pk) for sound in (door, tune, gone)]
    records, cursor = exported()
    assert [(r["kind"], r["event"]) for r in records.values()] == [
        ("environmental", "impact"),
        ("music", None),
        ("environmental", "wind"),
    ]
    assert records[keys[0]]["event_probabilities"]["impact"] == 0.75
    relabel(door, "pour")
    gone.delete()
    records, cursor = exported("--since", cursor)
    assert records.keys() == {keys[0], keys[2]}
    assert (records[keys[0]]["event"], records[keys[2]]["deleted"]) == ("pour", True)
    assert exported("--since", cursor)[0] == {}


def test_a_sound_that_waits_to_be_analysed_again_is_exported_once_as_pending(library):
    door = library.add("Door")
    cursor = exported()[1]
    requeue(Entry.objects.all())
    records, cursor = exported("--since", cursor)
    assert (records, records[str(door.pk)]["state"]) == (exported()[0], "pending")
    requeue(Entry.objects.all())
    assert exported("--since", cursor)[0] == {}


def test_a_cursor_that_cannot_be_followed_is_refused(library):
    library.add("x")
    cursor = exported()[1]
    Change.objects.update(nonce=1)
    for bad, message in ((cursor, "too old"), ("nonsense", "not a cursor"), ("WzEsMl0=", "not a")):
        with pytest.raises(CommandError, match=message):
            exported("--since", bad)
    assert len(list(export())) == 2


def test_a_cursor_of_an_empty_library_gives_the_first_upload(library):
    cursor = exported()[1]
    door = library.add("Door")
    assert list(exported("--since", cursor)[0]) == [str(door.pk)]


def test_an_export_ends_although_changes_keep_coming(library):
    door = library.add("Door")
    cursor = exported()[1]
    relabel(door, "wind")
    records = []
    for record, label in zip(export(cursor), ["drip", "pour", "splash"], strict=False):
        records.append(record)
        relabel(door, label)
    assert [record.get("event") for record in records] == ["wind", None]
    assert exported("--since", records[-1]["cursor"])[0][str(door.pk)]["event"] == "pour"


def test_a_recent_cursor_of_a_quiet_site_outlives_a_bulk_change(library, monkeypatch):
    monkeypatch.setattr("soundsearch.engines.cursor.KEPT_CHANGES", 1)
    library.add("Gate")
    door = library.add("Door")
    old = Change.objects.update(made_at=timezone.now() - timedelta(days=40))
    cursor = exported()[1]
    for label in ("wind", "drip", "pour"):
        relabel(door, label)
    before = Change.objects.count()
    prune()
    assert Change.objects.count() == before - old + 1 < before
    assert list(exported("--since", cursor)[0]) == [str(door.pk)]


def test_rerank_returns_every_hit_once_and_as_it_was_given(library):
    hum, tap, slam = (
        library.add("door", *x) for x in [("other",), ("impact", 0.5), ("impact", 0.9)]
    )
    yard = library.add("yard", duration=60)
    library.add_moments(yard, (1, 2, "impact", 0.7), (5, 6, "impact", 0.6))
    [unknown] = library.model.objects.bulk_create([library.model(**library.fields(hum))])
    hits = [unknown, hum, tap, yard, slam, tap]
    assert rerank(hits, "door + impact") == [slam, yard, tap, unknown, hum]
    pairs = [(str(hum.pk), 9.5), (str(slam.pk), 1.0)]
    assert rerank(pairs, "door + impact") == pairs[::-1]
    assert (rerank(pairs, "a creaking door"), rerank([], "door")) == (pairs, [])
    assert rerank(pairs, "pasted text " * 100) == pairs
    with pytest.raises(SearchError):
        rerank(["not an id"], "door")
