"""Real Redis and real prefork workers."""

import io
import socket
import time
from functools import cache

import kombu
import pytest
from django.core.management import CommandError, call_command
from redis import Redis as RedisClient

from classifier.encoder.folders import DEFAULT_ENCODER, cache_folder
from soundsearch import relabel, search, similar
from soundsearch.indexing.status import status
from soundsearch.models import Analysis, Entry, Job
from soundsearch.work import publishing
from tests.app.test_examples import send
from tests.encoders import damage
from tests.faults.test_faults import hold
from tests.library import titles
from tests.servers import Worker, free_port, wait_for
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


def test_publishing_fails_over_to_the_next_broker(library, redis, use_broker):
    use_broker(f"redis://127.0.0.1:{free_port()}/0;{redis.url}")
    library.upload()
    use_broker(redis.url)
    assert [name for name, *_ in library.messages()] == ["soundsearch.analyse"]


def test_slow_imports_do_not_count_against_a_healthy_broker(library, redis, monkeypatch):
    resolve = cache(
        lambda name, find=kombu.connection.get_transport_cls: time.sleep(1.2) or find(name)
    )
    monkeypatch.setattr(kombu.connection, "get_transport_cls", resolve)
    assert publishing.send("soundsearch.rescore", [()])


def test_a_running_analysis_holds_no_message_that_the_broker_could_time_out(
    library, redis, configure
):
    configure(SOURCE="tests.faults.source.FaultySource")
    with Worker(), RedisClient.from_url(redis.url) as broker:
        hold(library)
        wait_for(lambda: not broker.hlen("unacked"), seconds=5)
        assert Job.objects.exists()


def test_a_worker_fetches_the_encoder_on_first_need(
    library, redis, configure, checkpoint, empty_cache
):
    configure(ENCODER=str(checkpoint))
    with Worker():
        for number in range(3):
            library.upload(audio=clip("door", number))
        wait_for(lambda: Analysis.objects.exclude(encoder_key="").count() == 3)


def test_a_worker_without_the_hub_uses_the_light_model_and_says_why(
    library, redis, configure, empty_cache
):
    configure(ENCODER=DEFAULT_ENCODER)
    with Worker(concurrency=1):
        sound = library.upload(audio="door")
        wait_for(lambda: library.entry(sound).label == "impact")
    assert "Cannot download laion/clap-htsat-fused" in status().encoder_note


def test_a_worker_mends_a_damaged_encoder(library, redis, configure, checkpoint, empty_cache):
    configure(ENCODER=str(checkpoint))
    embedded = Analysis.objects.exclude(encoder_key="").values_list("encoder_features", flat=True)
    with Worker(concurrency=1):
        library.upload(audio="door")
        wait_for(embedded.exists)
        damage(cache_folder(checkpoint) / "audio-2.weights", 4000)
        library.upload(audio="door")
        wait_for(lambda: embedded.count() == 2)
    assert len(set(map(bytes, embedded))) == 1
