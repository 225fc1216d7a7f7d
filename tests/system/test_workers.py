"""Real Redis and real prefork workers."""

import io
import socket

import pytest
from django.core.management import CommandError, call_command

from soundsearch import relabel, search, similar
from soundsearch.models import Entry, Job
from tests.app.test_examples import send
from tests.library import titles
from tests.servers import Worker, wait_for
from tests.sounds import clip


def finished():
    return not Job.objects.exists()


def test_a_worker_classifies_uploads_from_redis(library, redis):
    with Worker():
        library.upload("Front door", "door")
        library.upload("Door draught", "gusts")
        library.upload("Broken door", b"not audio")
        wait_for(finished)
    assert titles(search("door + impact")) == ["Front door"]


def test_indexing_says_when_the_broker_is_down(library, redis):
    redis.kill()
    library.upload("door")
    with pytest.raises(CommandError, match="broker did not answer"):
        call_command("soundsearch_index", verbosity=0)
    assert search("door").count == 1


def test_on_sqlite_workers_and_visitors_write_together_without_a_locked_database(
    library, redis, client
):
    with Worker():
        for number in range(60):
            sound = library.upload(f"door {number}", "door")
            relabel(sound, "impact")
            assert client.get("/find/api/search/", {"query": "door"}).json()["count"] == number + 1
            if number == 0:
                wait_for(finished)
        wait_for(finished)
    assert set(Entry.objects.values_list("state", flat=True)) == {"done"}


def test_a_request_with_many_uploads_waits_for_a_silent_broker_only_once(library, use_broker):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_broker(f"redis://127.0.0.1:{silent.getsockname()[1]}/0")
        for _ in range(5):
            library.upload()
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_python_searches_by_a_file_through_a_worker(library, redis):
    with Worker():
        library.upload("Door", "door")
        library.upload("Moor", "gusts")
        wait_for(finished)
        assert titles(similar(io.BytesIO(clip("gusts", 9)))) == ["Moor", "Door"]


def test_an_example_sent_while_the_broker_was_down_is_published_when_it_is_back(
    library, redis, client
):
    redis.kill()
    url = send(client).json()["results"]
    assert "No worker is answering" in client.get(url).json()["detail"]
    redis.start()
    assert "Listening" in client.get(url).json()["detail"]
