"""Inside an engine that the site keeps."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from soundsearch import export, relabel, rerank
from soundsearch.models import Change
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


def test_a_cursor_that_cannot_be_followed_is_refused(library):
    library.add("x")
    cursor = exported()[1]
    Change.objects.update(nonce=1)
    for bad, message in ((cursor, "too old"), ("nonsense", "not a cursor"), ("WzEsMl0=", "not a")):
        with pytest.raises(CommandError, match=message):
            exported("--since", bad)
    assert len(list(export())) == 2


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
    with pytest.raises(SearchError):
        rerank(["not an id"], "door")
