"""Real Redis and real prefork workers."""

import io
import signal
import socket

import pytest
from django.core.management import CommandError, call_command

from soundsearch import search, similar
from soundsearch.models import Job
from soundsearch.work import dispatch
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


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "never answers"])
def test_uploads_outlive_a_broken_broker_and_are_analysed_later(library, redis, fault):
    redis.signal(fault)
    for number in range(5):
        library.upload(f"door {number}", "door")
    assert search("door").count == 5
    with pytest.raises(CommandError, match="broker did not answer"):
        call_command("soundsearch_index", verbosity=0)
    redis.kill()
    redis.start()
    wait_for(dispatch.republish)
    with Worker():
        wait_for(finished)
    assert search("door + impact").count == 5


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
