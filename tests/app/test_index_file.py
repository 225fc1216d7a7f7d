"""The embedded index is only a cache, and is never wrong."""

import threading

import numpy as np
import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from soundsearch import engines, search
from soundsearch.engines.embedded import file, following, searcher
from soundsearch.engines.embedded.columns import Strings, distinct
from soundsearch.models import Change, Entry, changes
from tests.app.conftest import API
from tests.library import titles


def restart():
    engines._followers.clear()


@pytest.fixture
def stored(library):
    library.add("Oak door")
    engines.follower().rebuild()
    restart()
    return file.location()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"x" * 9 + data[9:]],
)
def test_a_damaged_file_is_passed_over(stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    stored.with_suffix(".partial").write_bytes(b"what a killed process left")
    assert titles(search("door")) == ["Oak door"]
    engines.follower().rebuild()
    assert titles(search("door")) == ["Oak door"]


def test_a_new_process_reads_the_file_and_then_the_changes(library, stored, monkeypatch):
    library.add("Car door")
    monkeypatch.setattr(following, "_built", pytest.fail)
    assert sorted(titles(search("door"))) == ["Car door", "Oak door"]


def test_a_restored_database_with_the_same_ids_is_noticed(stored):
    assert search("door").count == 1
    Entry.objects.update(title_terms="wind", plain_words="wind", facts="{}")
    Change.objects.update(nonce=1)
    assert (search("door").count, search("wind", literal=True).count) == (0, 1)


def test_a_transaction_finds_its_own_sound_and_the_next_does_not(library, stored):
    with transaction.atomic():
        library.upload("Car door")
        assert search("car").count == 1
        transaction.set_rollback(True)
    library.add("Gate")
    assert (search("car").count, search("gate").count) == (0, 1)


def test_search_works_with_no_folder_to_write_to(library, configure, tmp_path):
    (tmp_path / "file").touch()
    configure(VECTOR_CACHE=tmp_path / "file/folder")
    library.add("Oak door")
    engines.follower().rebuild()
    assert titles(search("door")) == ["Oak door"]


def test_while_a_large_index_is_built_a_request_is_told_so(library, client, monkeypatch):
    for title in ("Oak door", "Car door"):
        library.add(title)
    may_finish, build = threading.Event(), following._built
    monkeypatch.setattr(following, "IN_REQUEST", 1)
    monkeypatch.setattr(following, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(following, "_built", lambda: may_finish.wait(20) and build())
    response = client.get(API, {"query": "door"})
    assert (response.status_code, "being built" in response.json()["detail"]) == (503, True)
    may_finish.set()
    assert search("door").count == 2
    engines.follower()._renewal.wait(None)


def test_a_running_process_keeps_its_index_when_the_next_versions_is_written(stored, monkeypatch):
    assert search("door").count == 1
    file.write(stored, engines.follower().current(), ["the next version"])
    monkeypatch.setattr(following, "_built", pytest.fail)
    assert search("door").count == 1


def test_a_bulk_change_to_a_large_library_leaves_search_up(library, client, monkeypatch):
    for title in ("Oak door", "Car door"):
        library.add(title)
    assert search("door").count == 2
    may_finish, build = threading.Event(), following._built
    monkeypatch.setattr(following, "IN_REQUEST", 1)
    monkeypatch.setattr(following, "_built", lambda: may_finish.wait(20) and build())
    changes.record(Entry.objects.values_list("pk", flat=True))
    assert client.get(API, {"query": "door"}).json()["count"] == 2
    may_finish.set()
    engines.follower()._renewal.wait(None)


def test_a_count_from_a_sample_is_close(library, monkeypatch):
    for number in range(40):
        library.add("door", "impact" if number < 30 else "wind")
    monkeypatch.setattr(searcher, "COUNTED", 12)
    classes = engines.open_index().items.classes(engines.conditions.EVERYTHING, 1)
    assert classes["impact"].count == pytest.approx(30, abs=4)
    assert classes["environmental"].count == pytest.approx(40, abs=4)


WORDS = st.sets(st.text("ab é水", max_size=4).flatmap(lambda w: st.sampled_from([w, "é" * 16 + w])))


@given(WORDS, WORDS)
def test_a_bulk_change_gives_each_string_its_one_code(kept, others):
    kept = sorted(kept)
    strings = Strings(*Strings.arrays(kept))
    new = sorted({*others, *map(str, range(60))} - set(kept))
    asked = [*reversed(kept), *new, *kept]
    assert strings.add(asked).tolist() == list(map([*kept, *new].index, asked))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=300), st.integers(0, 299))
def test_the_short_cuts_for_large_arrays_are_exact(values, place):
    place, array = place % len(values), np.array(values)
    assert searcher._nth_highest(array, place + 1) == sorted(values, reverse=True)[place]
    for size in (10, 10_000):
        assert distinct(size, array).tolist() == sorted(set(values))
