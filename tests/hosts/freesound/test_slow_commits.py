"""PostgreSQL numbers a change before its transaction commits, or rolls back."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from soundsearch import engines, search
from soundsearch.engines.cursor import Cursor
from soundsearch.labelling import effective_label
from soundsearch.models import Entry, changes


@pytest.fixture
def elsewhere():
    """Runs a function on a second connection."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda function: pool.submit(function).result(timeout=20)
        pool.submit(lambda: connection.close()).result()


def test_no_change_of_a_slow_transaction_is_missed_among_many_quick_ones(library, elsewhere):
    library.add("Door")
    cursor, quick = Cursor.now(), 10**6
    with transaction.atomic():
        for number in range(1, 601):
            changes.record([number])
            elsewhere(lambda: changes.record([quick]))
        for _ in range(2):
            cursor = elsewhere(lambda place=cursor: place.news(1000)).cursor
    news = cursor.news(1000)
    assert (news.entry_ids, news.cursor.gaps) == (list(range(1, 601)), ())


def test_a_cursor_that_is_taken_during_a_slow_transaction_gets_its_changes(
    library, elsewhere, monkeypatch
):
    monkeypatch.setattr("soundsearch.engines.cursor._LOOK_BACK", 2)
    with transaction.atomic():
        changes.record(range(1, 6))
        elsewhere(lambda: changes.record([9]))
        cursor = elsewhere(Cursor.now)
    assert cursor.news(100).entry_ids == [1, 2, 3, 4, 5]


def test_the_ids_of_a_rollback_are_soon_forgotten(library):
    library.add("Door")
    assert search("door").count == 1
    with transaction.atomic():
        changes.record([1])
        transaction.set_rollback(True)
    library.add("Gate")
    assert [bool(engines.follower().current().cursor.gaps) for _ in range(2)] == [True, False]


def test_a_download_does_not_wait_for_a_locked_entry(library, elsewhere):
    sound = library.add("Door")
    sound.num_downloads = 7
    with transaction.atomic():
        effective_label.lock([library.entry(sound).pk])
        elsewhere(lambda: sound.save(update_fields=["num_downloads"]))
    assert Entry.objects.get().downloads == 0
    sound.save(update_fields=["num_downloads"])
    assert Entry.objects.get().downloads == 7
