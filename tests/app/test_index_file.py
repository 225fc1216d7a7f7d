"""The embedded index is only a cache, and is never wrong."""

import errno
import os
import threading
import time

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from soundsearch import engines, search, similar
from soundsearch.engines import documents
from soundsearch.engines.embedded import file, following, ivf, searcher, vectors
from soundsearch.engines.embedded.columns import Strings, distinct
from soundsearch.indexing.reconciling import reconcile
from soundsearch.models import Change, Entry
from tests.app.conftest import API
from tests.library import titles


def restart():
    engines._followers.clear()


@pytest.fixture
def stored(library):
    library.add("Oak door")
    engines.follower().rebuild()
    restart()
    return file.location(documents.version())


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
    with pytest.raises(CommandError, match="no folder"):
        call_command("soundsearch_vectors")
    assert titles(search("door")) == ["Oak door"]


def test_a_full_disk_fails_the_command(stored):
    stored.with_suffix(".partial").symlink_to("/dev/full")
    with pytest.raises(CommandError, match="No space left"):
        call_command("soundsearch_vectors")
    assert titles(search("door")) == ["Oak door"]


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_still_gets_its_file(stored, monkeypatch, number):
    def refuse(*arguments):
        raise OSError(number, "No locks")

    monkeypatch.setattr("fcntl.flock", refuse)
    for old in stored.parent.iterdir():
        old.unlink()
    call_command("soundsearch_vectors")
    assert stored.exists()


@pytest.mark.parametrize("share", [0, 1], ids=["truncated", "zeroed"])
def test_a_file_that_is_damaged_while_it_serves_is_given_up(stored, share):
    assert search("door").count == 1
    with stored.open("r+b") as opened:
        opened.write(bytes(stored.stat().st_size // 2))
        opened.truncate(stored.stat().st_size * share)
    assert titles(search("door")) == ["Oak door"]


def test_a_damaged_file_is_given_up_even_if_another_process_has_replaced_it(stored):
    assert search("door").count == 1
    with stored.open("r+b") as opened:
        opened.write(bytes(stored.stat().st_size))
    following.LocalIndex(documents.version()).rebuild()
    assert titles(search("door")) == ["Oak door"]


def test_one_failed_read_is_tried_again(stored, client, monkeypatch):
    failures, read = [None], file.read
    monkeypatch.setattr(file, "read", lambda *given: failures.pop() if failures else read(*given))
    monkeypatch.setattr(following, "SMALL_LIBRARY", 0)
    monkeypatch.setattr(following, "FIRST_WAIT_SECONDS", None)
    monkeypatch.setattr(following, "_built", pytest.fail)
    assert client.get(API, {"query": "door"}).json()["count"] == 1


def test_while_a_large_index_is_built_a_request_is_told_so(library, client, monkeypatch):
    for title in ("Oak door", "Car door"):
        library.add(title)
    may_finish, build = threading.Event(), following._built
    monkeypatch.setattr(following, "SMALL_LIBRARY", 1)
    monkeypatch.setattr(following, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(following, "_built", lambda: may_finish.wait(20) and build())
    response = client.get(API, {"query": "door"})
    assert (response.status_code, "being built" in response.json()["detail"]) == (503, True)
    may_finish.set()
    assert search("door").count == 2
    engines.follower()._renewal.wait(None)


def test_each_version_keeps_its_own_file_for_a_week(stored, configure):
    before = file.stamp(stored)
    configure(MOMENT_THRESHOLD=0.5)
    engines.follower().rebuild()
    assert (file.stamp(stored), len(list(stored.parent.glob("*.index")))) == (before, 2)
    os.utime(stored, (0, time.time() - 8 * 24 * 3600))
    engines.follower().rebuild()
    assert list(stored.parent.glob("*.index")) == [file.location(documents.version())]


def test_a_request_leaves_a_large_backlog_to_a_thread(library, stored, client, monkeypatch):
    assert search("door").count == 1
    for title in ("Barn door", "Car door"):
        library.add(title)
    may_finish, read = threading.Event(), documents.batch_of
    monkeypatch.setattr(following, "SMALL_LIBRARY", 0)
    monkeypatch.setattr(following, "BACKLOG", 2)
    monkeypatch.setattr(documents, "batch_of", lambda ids: may_finish.wait(20) and read(ids))
    assert [client.get(API, {"query": "door"}).json()["count"] for _ in range(2)] == [1, 1]
    may_finish.set()
    engines.follower()._catching_up.wait(None)
    assert client.get(API, {"query": "door"}).json()["count"] == 3


def test_a_thread_compacts_the_file_and_other_processes_take_it_up(library, stored, monkeypatch):
    own, other = engines.follower(), following.LocalIndex(documents.version())
    other.current()
    for number in range(3):
        library.add(f"Door {number}")
    monkeypatch.setattr(following, "COMPACT_AFTER", 2)
    for index in (own, other):
        assert index.current().unsealed == 3
        index._renewal.wait(None)
        assert (index.current().unsealed, index.current().sealed) == (0, 4)
        monkeypatch.setattr(file, "write", pytest.fail)
    assert search("door").count == 4


def test_a_download_changes_one_number_and_the_reconcile_mends_it(library, stored):
    sound = library.add("Car door", downloads=4)
    library.add("Barn door", downloads=5)

    def first():
        return search("door", ranking="text")[0].title

    reconcile()
    assert first() == "Barn door"
    rows = len(engines.follower().current().alive)
    setattr(sound, library.host.DOWNLOADS, 6)
    sound.save(update_fields=[library.host.DOWNLOADS])
    assert first() == "Car door"
    library.update(sound, **{library.host.DOWNLOADS: 4})
    reconcile()
    assert (first(), len(engines.follower().current().alive)) == ("Barn door", rows)


def test_clustered_vectors_give_the_nearest_from_a_part_of_them(library, monkeypatch):
    random = np.random.default_rng(0)
    sounds = [
        library.add("Sound", vector=np.eye(4)[n] + 0.1 * random.normal(size=4))
        for n in [0, *random.permutation(39) % 4]
    ]
    exact = similar(sounds[0], page_size=5).ids
    monkeypatch.setattr(ivf, "SCANNED", 15)
    monkeypatch.setattr(ivf, "EXACT", 15)
    monkeypatch.setattr(ivf, "_CLUSTERS", 8)
    monkeypatch.setattr(vectors, "_SCANNED_FOR_EACH", 0)
    engines.follower().rebuild()
    library.place(newer := library.add("Newer"), [1, 0, 0, 0])
    scanned, dot = [], ivf.dot
    monkeypatch.setattr(ivf, "dot", lambda v, rows, q: scanned.append(len(rows)) or dot(v, rows, q))
    found = similar(sounds[0], page_size=10).ids
    assert (newer.pk in found, [pk for pk in found if pk != newer.pk][:5]) == (True, exact)
    assert 0 < max(scanned) < 30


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
