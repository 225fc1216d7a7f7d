"""A correction belongs to the audio that it judged."""

import io
from datetime import timedelta

import pytest
from django.core import serializers
from django.core.management import call_command
from django.utils import timezone

import soundsearch
from demo.synthesis import render, wav
from soundsearch import labelling, relabel, search, timeline
from soundsearch.indexing.reconciling import reconcile
from soundsearch.models import Correction
from soundsearch.sources import SoundSource
from tests.app.test_labelling import history
from tests.sounds import clip, encode, scene

POUR = [("relabel", "impact", "pour", "", True)]
SAME_SOUND = {
    "tagged": lambda: clip("door") + b"LIST\x0e\0\0\0INFOIART\x02\0\0\0x\0",
    "FLAC": lambda: encode(render("door"), "flac", "flac"),
    "float": lambda: encode(render("door") / 2, "wav", "pcm_f32le"),
}


def settle(library):
    reconcile()
    library.work()


@pytest.fixture
def door(library):
    sound = library.upload("Door", "door")
    library.work()
    relabel(sound, "pour")
    return sound


@pytest.mark.parametrize("form", SAME_SOUND)
def test_other_bytes_of_the_same_sound_keep_it(library, door, form):
    library.overwrite(door, SAME_SOUND[form]())
    settle(library)
    assert (search()[0].label, history(door)) == ("pour", POUR)


@pytest.mark.parametrize("form", SAME_SOUND)
def test_they_do_so_before_any_worker_has_heard_the_sound(library, form):
    sound = library.upload("Door", "door")
    relabel(sound, "pour")
    library.overwrite(sound, SAME_SOUND[form]())
    sound.save()
    settle(library)
    assert search()[0].label == "pour"


def test_another_take_of_the_same_length_is_other_audio(library, door):
    library.overwrite(door, clip("door", 2))
    settle(library)
    assert search()[0].label == "impact"


def test_a_file_that_is_empty_for_a_while_keeps_it(library, door):
    for audio in (b"", clip("door")):
        library.overwrite(door, audio)
        settle(library)
    assert (search()[0].label, history(door)) == ("pour", POUR)


def test_each_audio_gets_its_own_correction_back(library, door):
    library.replace_audio(door, clip("gusts"))
    relabel(door, "ripple")
    labels = []
    for name in ("door", "splash", "gusts", "door"):
        library.overwrite(door, clip(name))
        settle(library)
        labels.append(search()[0].label)
    assert labels == ["pour", "splash", "ripple", "pour"]


def test_undo_never_brings_back_a_correction_of_other_audio(library, door):
    library.replace_audio(door, clip("gusts"))
    labelling.undo(relabel(door, "ripple"))
    library.work()
    assert search()[0].label == "wind"


def test_a_correction_of_a_file_that_was_overwritten_unnoticed_is_about_the_new_audio(
    library, door
):
    library.overwrite(door, clip("gusts"))
    relabel(door, "ripple")
    settle(library)
    assert search()[0].label == "ripple"


def test_a_row_that_is_deleted_and_loaded_again_gets_its_history_back(library, door):
    fixture = serializers.serialize("json", [door])
    library.model.objects.get(pk=door.pk).delete()
    for row in serializers.deserialize("json", fixture):
        row.save()
    settle(library)
    assert (search()[0].label, history(door)) == ("pour", POUR)


def test_a_soft_deleted_recording_gets_its_moments_corrections_back(library, monkeypatch):
    sound = library.upload(audio=wav(scene(21, (3, "door"))))
    library.work()
    relabel(sound, "drip", start=3, end=3.5)
    with monkeypatch.context() as patch:
        patch.setattr(SoundSource, "sounds", lambda self: self.model.objects.filter(pk=None))
        settle(library)
    settle(library)
    assert [moment.event for moment in timeline(sound).moments] == ["drip"]


def test_a_reused_key_inherits_nothing_and_what_is_kept_is_hidden_then_purged(
    library, door, admin_client
):
    key = door.pk
    door.delete()
    library.overwrite(
        reused := door.__class__(**{**library.fields(door), "pk": key}), clip("gusts")
    )
    reused.save()
    soundsearch.enqueue(reused)
    settle(library)
    assert (search()[0].label, history(reused)) == ("wind", [])
    output = io.StringIO()
    call_command("soundsearch_labels", "export", stdout=output)
    pages = (admin_client.get(f"/admin/soundsearch/{p}/") for p in ("correction", "entry/export"))
    assert not any(
        "pour" in text for text in (output.getvalue(), *(p.content.decode() for p in pages))
    )
    [kept] = Correction.objects.values()
    assert "Door" not in str(kept)
    Correction.objects.update(deleted_at=timezone.now() - timedelta(days=91))
    reconcile()
    assert not Correction.objects.exists()
