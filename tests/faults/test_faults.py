"""Real Redis, real prefork workers and a real PostgreSQL. `test_hosts.py` starts these tests."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from redis import Redis as RedisClient

from classifier.models.model import Model, load_model
from classifier.training.comparison import Comparison, Trial
from soundsearch import relabel, search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.learning import candidates
from soundsearch.models import Entry, Job, Prediction, TrainedModel
from soundsearch.work import publishing
from tests.faults.source import cue
from tests.hosts import app
from tests.hosts.plain.models import Sound
from tests.library import Library
from tests.servers import PostgreSQL, Worker, wait_for
from tests.sounds import clip


@pytest.fixture
def worker(library, redis, configure):
    """Whatever a test does, the sound that a moderator corrected first keeps its label."""
    configure(SOURCE="tests.faults.source.FaultySource", WORKER_TIMEOUT=2)
    corrected = library.upload("corrected", "door")
    relabel(corrected, "speech")
    with Worker() as running:
        finish()
        yield running
    assert library.entry(corrected).label == "speech"


def finish():
    wait_for(lambda: not Job.objects.exists())


def assert_classified_once(*titles):
    """Every message is run first, so that a second result could not still be on its way."""
    finish()
    for running in Worker.started:
        running.shut_down()
    while messages := Library().messages():
        for name, arguments, _ in messages:
            app.tasks[name].apply(arguments, throw=True)
    assert sorted(cue("classified").read_text().split()) == sorted(["corrected", *titles])


def hold(library):
    """Upload a sound, and wait until a worker is in the middle of it."""
    cue("hold").touch()
    sound = library.upload("held", "door")
    return sound, int(wait_for(lambda: cue("holding").exists() and cue("holding").read_text()))


def test_a_worker_process_killed_in_mid_task(library, worker):
    _, pid = hold(library)
    os.kill(pid, signal.SIGKILL)
    cue("hold").unlink()
    assert_classified_once("held")


def test_a_second_worker_takes_over_from_one_killed_in_mid_task(library, worker):
    hold(library)
    with Worker(concurrency=1):
        worker.kill()
        cue("hold").unlink()
        assert_classified_once("held")


def test_a_second_worker_takes_over_the_messages_of_one_killed_between_two_jobs(
    library, worker, redis
):
    # The worker's parent goes on prefetching for its stopped children, which take no lease.
    children = Path(f"/proc/{worker.process.pid}/task/{worker.process.pid}/children").read_text()
    for child in children.split():
        os.kill(int(child), signal.SIGSTOP)
    titles = [library.upload(f"prefetched{number}").title for number in range(4)]
    with RedisClient.from_url(redis.url) as broker:
        wait_for(lambda: not broker.llen("celery"))
    worker.kill()
    assert Job.objects.filter(published=True, attempts=0).count() == 4
    with Worker(concurrency=1):
        assert_classified_once(*titles)


@pytest.mark.parametrize("fault", ["stopped", "flushed", "never answers"])
def test_a_broken_redis(library, worker, redis, fault):
    worker.kill()
    library.upload("before")
    if fault == "flushed":
        subprocess.run(["redis-cli", "-p", str(redis.port), "flushall"], check=True)
    else:
        redis.signal(signal.SIGKILL if fault == "stopped" else signal.SIGSTOP)
    library.upload("during")
    assert search("during").count == 1
    if fault != "flushed":
        redis.kill()
        redis.start()
    worker.start()
    wait_for(lambda: reconcile().broker_answered)
    assert_classified_once("before", "during")


def test_the_database_restarted_in_mid_task(library, worker):
    server = PostgreSQL(os.environ["HOST_POSTGRESQL_FOLDER"], connection.settings_dict["PORT"])
    sound, _ = hold(library)
    relabel(sound, "drip")
    server.stop()
    cue("hold").unlink()
    time.sleep(1)
    server.start()
    connection.close()
    assert_classified_once("held")
    assert library.entry(sound).label == "drip"


def test_a_task_delivered_again_while_it_runs_and_after(library, worker):
    sound, _ = hold(library)
    again = [(library.entry(sound).pk,)] * 4
    publishing.send("soundsearch.analyse", again)
    time.sleep(3)  # longer than the lease, which the live worker must keep renewing
    assert Job.objects.get().attempts == 1
    cue("hold").unlink()
    finish()
    publishing.send("soundsearch.analyse", again)
    assert_classified_once("held")


def test_an_upload_rolled_back_and_one_deleted_in_mid_task(library, worker):
    with suppress(ZeroDivisionError), transaction.atomic():
        library.upload("undone")
        raise ZeroDivisionError
    hold(library)[0].delete()
    cue("hold").unlink()
    library.upload("later")
    assert_classified_once("later")
    assert Entry.objects.count() == Prediction.objects.count() == 2


@pytest.mark.parametrize("signalled", [True, False])
def test_audio_replaced_in_mid_task(library, worker, signalled):
    sound, _ = hold(library)
    if signalled:
        library.replace_audio(sound, clip("gusts"))
    else:
        cue(sound.file.name).write_bytes(clip("gusts"))
    cue("hold").unlink()
    assert_classified_once("held")
    assert library.entry(sound).label == "wind"


def test_storage_that_fails_for_a_while(library, worker):
    cue("outage").touch()
    library.upload("patient")
    wait_for(lambda: Job.objects.filter(attempts=1, holder=None).exists())
    cue("outage").unlink()
    assert_classified_once("patient")


def test_a_file_that_kills_the_decoder_every_time(library, worker):
    killer = library.upload("killer")
    library.upload("bystander")
    assert_classified_once("bystander")
    reconcile()
    entry = library.entry(killer)
    assert (entry.state, cue("deaths").read_text()) == ("failed", "xxx")
    assert "stopped on this file 3 times" in entry.reason


def test_bulk_creates_updates_and_raw_deletes(library, worker):
    changed, gone = library.upload("changed", "door"), library.upload("gone")
    finish()
    cue("new.wav").write_bytes(clip("gusts"))
    Sound.objects.bulk_create([Sound(title="bulk", file="new.wav")])
    Sound.objects.filter(pk=changed.pk).update(title="renamed", file="new.wav")
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM plain_sound WHERE id = %s", [gone.pk])
    publishing.send("soundsearch.reconcile", [()])
    wait_for(lambda: search("wind").count == 2)
    assert_classified_once("changed", "gone", "bulk", "renamed")
    assert Entry.objects.count() == 3


def test_a_model_activated_in_mid_backfill(library, worker):
    cue("hold").touch()
    cue("old.wav").write_bytes(clip("door"))
    titles = ["held", *(f"old{number}" for number in range(60))]
    Sound.objects.bulk_create(Sound(title=title, file="old.wav") for title in titles)
    call_command("soundsearch_index", verbosity=0)
    wait_for(lambda: cue("holding").exists() and Prediction.objects.count() > 5)

    shipped = load_model()
    renamed = replace(shipped.event, classes=shipped.event.classes[::-1])
    data, trial = replace(shipped, event=renamed).to_bytes(), Trial(["a"], ["a"], ["a"])
    model = Model.from_bytes(data)
    stored = {"fingerprint": model.id, "feature_key": model.features, "data": data}
    comparison = asdict(Comparison(shipped.id, trial, trial))
    candidates.activate(TrainedModel.objects.create(state="ready", comparison=comparison, **stored))
    wait_for(lambda: not Prediction.objects.exclude(model=model.id).exists())
    cue("hold").unlink()

    assert_classified_once(*titles)
    assert set(Prediction.objects.values_list("model", flat=True)) == {model.id}
    assert search("impact").count == 0
