import io
import json
import shutil
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

import soundsearch
from demo.synthesis import wav
from soundsearch import search
from soundsearch.indexing import reconciling, scheduling
from soundsearch.models import Analysis, Change, Entry, Job, Priority, Sweep
from soundsearch.sources import get_source
from soundsearch.work import publishing, recovery
from tests.hosts import app
from tests.library import titles
from tests.sounds import clip, silence


@pytest.fixture
def classified():
    """The title of each sound as a worker classifies it."""
    heard = []

    def receiver(sound, **kwargs):
        heard.append(str(sound))

    soundsearch.sound_classified.connect(receiver)
    yield heard
    soundsearch.sound_classified.disconnect(receiver)


def status():
    output = io.StringIO()
    call_command("soundsearch_status", "--json", stdout=output)
    return json.loads(output.getvalue())


def existing_library(library, count):
    """Sounds that were there before the app was."""
    for number in range(count):
        library.upload(f"old {number}")
    Entry.objects.all().delete()
    library.messages()


def run_retries(library):
    while Job.objects.update(available_at=timezone.now()):
        publishing.republish()
        library.work()


def test_an_upload_is_classified_and_found_by_what_it_is(library, classified):
    library.upload("Front door", "door")
    library.upload("Draught under the door", "gusts")
    assert status()["pending"] == 2
    library.work()
    [result] = search("door + impact")
    assert (result.title, result.kind, result.event) == ("Front door", "environmental", "impact")
    assert result.duration == pytest.approx(0.49)
    assert classified == ["Front door", "Draught under the door"]


def test_nothing_is_queued_before_commit_or_after_a_rollback(library):
    with suppress(ZeroDivisionError), transaction.atomic():
        library.upload()
        assert library.messages() == []
        raise ZeroDivisionError
    assert (library.messages(), Entry.objects.count()) == ([], 0)


def test_editing_text_updates_the_index_and_decodes_nothing(library):
    sound = library.upload("Before", tags=["old"])
    library.work()
    library.retitle(sound, "After")
    library.set_tags(sound, ["fresh"])
    assert [search(word).count for word in ("before", "old", "after", "fresh")] == [0, 0, 1, 1]
    assert library.messages() == []


def test_replaced_audio_is_classified_again(library):
    sound = library.upload(audio="door")
    library.work()
    library.replace_audio(sound, clip("gusts"))
    library.work()
    assert (library.entry(sound).label, round(library.entry(sound).duration)) == ("wind", 7)
    library.replace_audio(sound, b"no audio")
    library.work()
    assert (library.entry(sound).label, library.entry(sound).state) == ("", "failed")


def test_the_same_bytes_are_decoded_again_only_by_force(library, classified):
    sound = library.upload()
    library.work()
    soundsearch.enqueue(sound)
    library.replace_audio(sound, clip("block"))
    library.work()
    assert (len(classified), library.entry(sound).state) == (1, "done")
    soundsearch.enqueue(sound, force=True)
    library.work()
    assert len(classified) == 2


def test_a_deleted_sound_leaves_nothing_behind(library):
    sound = library.upload()
    library.work()
    sound.delete()
    assert (Entry.objects.count(), Analysis.objects.count()) == (0, 0)


def test_bad_files_stop_no_batch_and_stay_findable(library):
    library.upload("take empty", b"")
    library.upload("take silent", wav(silence(1)))
    library.upload("take text", b"This is not audio. " * 99)
    library.upload("take good")
    library.work()
    now = status()
    assert [now[state] for state in ("pending", "done", "failed", "skipped")] == [0, 1, 2, 1]
    assert {problem["title"]: problem["reason"] for problem in now["problems"]} == {
        "take empty": "The file is empty.",
        "take silent": "The file holds only silence.",
        "take text": "The file is not audio. It holds text.",
    }
    assert search("take").count == 4


def test_a_missing_file_fails_and_is_analysed_once_it_is_back(library, settings, tmp_path):
    sound = library.upload()
    shutil.move(settings.MEDIA_ROOT, tmp_path / "away")
    run_retries(library)
    assert library.entry(sound).reason == "The audio file is missing from storage."
    shutil.move(tmp_path / "away", settings.MEDIA_ROOT)
    call_command("soundsearch_index", verbosity=0)
    library.work()
    assert library.entry(sound).state == "done"


def test_an_error_in_the_index_never_reaches_the_upload(library, configure, caplog):
    configure(TITLE_FIELD="no_such_field")
    library.upload()
    assert library.model.objects.count() == 1
    assert "goes without its title" in caplog.text


def test_the_reconcile_catches_what_sends_no_signal(library):
    renamed, gone = library.upload("Before"), library.upload("Gone")
    library.work()
    library.update(renamed, **{library.host.TITLE: "After"})
    library.model.objects.filter(pk=gone.pk)._raw_delete("default")
    assert search("gone").count == 0
    gone.pk = gone._meta.pk.get_default()
    setattr(gone, library.host.TITLE, "Bulk")
    library.model.objects.bulk_create([gone])
    report = reconciling.reconcile()
    assert (report.added, report.edited, report.removed) == (1, 1, 1)
    assert sorted(titles(search())) == ["After", "Bulk"]
    assert reconciling.reconcile() == reconciling.Report(checked=2)


def test_the_reconcile_republishes_what_the_broker_lost(library):
    library.upload()
    library.messages()
    call_command("soundsearch_index", verbosity=0)
    library.work()
    assert status()["done"] == 1


def test_a_backfill_keeps_the_broker_short_and_yields_to_uploads(library, classified, monkeypatch):
    monkeypatch.setattr(publishing, "WINDOW", 4)
    existing_library(library, 10)
    reconciling.reconcile()
    assert Job.objects.filter(published=True).count() == 4
    library.upload("new")
    library.work()
    assert classified[0] == "new"
    assert sorted(classified[1:]) == [f"old {number}" for number in range(10)]


def test_an_interrupted_backfill_resumes_without_repeating_work(library, classified, monkeypatch):
    monkeypatch.setattr(reconciling, "BATCH", 2)
    existing_library(library, 5)
    with pytest.raises(ZeroDivisionError):
        reconciling.reconcile(progress=lambda checked: 1 / 0)
    library.work()
    assert (status()["done"], status()["unindexed"]) == (2, 3)
    assert reconciling.reconcile().queued == 3
    library.work()
    assert len(classified) == 5


def test_the_periodic_task_works_in_slices_and_clears_the_warning(library, monkeypatch):
    monkeypatch.setattr(reconciling, "BATCH", 2)
    monkeypatch.setattr("soundsearch.work.slices.SECONDS", 0)
    existing_library(library, 5)
    app.tasks["soundsearch.reconcile"].apply(throw=True)
    assert (status()["unindexed"], status()["reconcile_overdue"]) == (3, True)
    library.work()
    assert (status()["done"], status()["warnings"]) == (5, [])
    Sweep.objects.update(finished_at=timezone.now() - timedelta(hours=3))
    output = io.StringIO()
    call_command("soundsearch_status", stdout=output)
    assert "The reconcile is overdue" in output.getvalue()


def test_of_a_large_library_the_periodic_task_checks_the_new_the_gone_and_a_part_in_turn(
    library, monkeypatch
):
    monkeypatch.setattr(reconciling, "BATCH", 4)
    monkeypatch.setattr(reconciling, "PART", 4)
    monkeypatch.setattr("soundsearch.work.slices.SECONDS", 0)
    sounds = sorted((library.upload("old") for _ in range(11)), key=lambda sound: sound.pk)
    library.work()

    def run():
        app.tasks["soundsearch.reconcile"].apply(throw=True)
        library.work()
        return search("new", literal=True).count

    title = get_source().options.TITLE_FIELD
    for sound in sounds[::4]:
        library.model.objects.filter(pk=sound.pk).update(**{title: "new"})
    Entry.objects.filter(sound=sounds[-1].pk).delete()
    assert (run(), status()["unindexed"], status()["warnings"]) == (1, 0, [])
    assert [run(), run()] == [2, 3]
    library.model.objects.update(**{title: "new"})
    assert run() == 11


def test_a_reconcile_reads_each_sounds_own_tags_and_then_writes_nothing(library, monkeypatch):
    monkeypatch.setattr(reconciling, "BATCH", 2)
    tags = {"a": ["oak", "pine"], "b": [], "c": ["oak"], "d": ["elm"], "e": ["pine"]}
    for title, own in tags.items():
        library.upload(title, tags=own)
    Entry.objects.all().delete()
    assert reconciling.reconcile().added == 5
    assert {tag: sorted(titles(search(tag=tag))) for tag in ("oak", "pine", "elm")} == {
        "oak": ["a", "c"],
        "pine": ["a", "e"],
        "elm": ["d"],
    }
    before = list(Entry.objects.values()), Change.objects.count()
    assert reconciling.reconcile() == reconciling.Report(checked=5)
    assert (list(Entry.objects.values()), Change.objects.count()) == before


def test_a_local_files_version_is_what_its_storage_says(library):
    sound, source = library.upload(), get_source()
    storage, name = source._location(sound)
    facts = f"{name} {storage.size(name)} {storage.get_modified_time(name)}"
    assert source.audio_version(sound) == facts


def test_features_of_another_version_are_computed_again(library, classified):
    library.upload()
    library.work()
    Analysis.objects.update(feature_key="default:0")
    reconciling.reconcile()
    library.work()
    assert (len(classified), Analysis.objects.get().feature_key) == (2, "default:1")


def test_a_host_that_runs_tasks_eagerly_can_backfill(library, monkeypatch, settings):
    monkeypatch.setattr(publishing, "WINDOW", 2)
    existing_library(library, 6)
    settings.CELERY_TASK_ALWAYS_EAGER = True
    reconciling.reconcile()
    assert status()["done"] == 6


def test_a_broken_worker_keeps_what_is_known_of_unchanged_audio(library, monkeypatch):
    sound = library.upload(audio="door")
    library.work()
    monkeypatch.setattr("soundsearch.indexing.analysing.analyse", None)
    soundsearch.enqueue(sound, force=True)
    run_retries(library)
    assert (library.entry(sound).state, search("impact").count) == ("failed", 1)


def test_an_eager_host_tries_a_missing_file_once_and_does_not_wait_for_it(library, settings):
    sound = library.upload()
    shutil.rmtree(settings.MEDIA_ROOT)
    settings.CELERY_TASK_ALWAYS_EAGER = True
    soundsearch.enqueue(sound, force=True)
    assert Job.objects.get().attempts == 1


def test_a_long_upload_tried_out_of_turn_is_published_again(library):
    sound = library.upload("Long", wav(silence(90) + 0.1))
    library.messages()  # Another worker takes its own message, and finds the job held.
    scheduling.serve_uploads()
    assert Job.objects.get().priority == Priority.LONG_UPLOAD
    assert ("soundsearch.analyse", [library.entry(sound).pk], False) in library.messages()


def test_an_upload_that_fails_out_of_turn_is_published_again(library, monkeypatch):
    sound = library.upload()
    library.messages()

    def down(*_):
        raise ConnectionError

    monkeypatch.setattr(type(get_source()), "open_audio", down)
    scheduling.serve_uploads()
    assert ("soundsearch.analyse", [library.entry(sound).pk], True) in library.messages()


def test_an_idle_worker_publishes_what_the_broker_did_not_take(library, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "send", lambda *_, **__: False)
        sound = library.upload()
    recovery.recover()
    library.work()
    assert library.entry(sound).state == "done"
