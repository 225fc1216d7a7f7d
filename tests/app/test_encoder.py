"""One mechanism serves a site that is upgrading, one without the hub, and one that wants none."""

import shutil

import pytest

from classifier.cli import main
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.models.model import load_model
from classifier.training.training_set import load_training_set
from soundsearch import relabel, search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.learning import training
from soundsearch.learning.active_model import active_model
from soundsearch.models import Analysis, Job, Prediction, Priority
from tests.app.conftest import API, soup
from tests.app.test_indexing import status
from tests.app.test_training import MODELS, train
from tests.encoders import damage
from tests.hosts import app
from tests.sounds import clip


@pytest.fixture(scope="session")
def tiny_model(dataset, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-model")
    main(["train", str(dataset), "--encoder", str(tiny_encoder.folder), "--output", str(folder)])
    return folder


def few_clips(*folder):
    """A tenth of a shipped training set, which keeps training short."""
    examples = load_training_set(*folder)
    return examples[examples.clips % 10 == 0]


def labelled_by():
    return set(Prediction.objects.values_list("model", flat=True))


def test_sounds_keep_the_light_label_until_the_reconcile_has_embedded_them(
    library, configure, tiny_encoder, tiny_model, moderator
):
    library.upload("Door", "door")
    library.work()
    assert (status()["without_embedding"], "is None" in status()["encoder_note"]) == (1, True)

    configure(ENCODER=str(tiny_encoder.folder), MODEL=tiny_model)
    assert "before the encoder" in soup(moderator.get("/admin/soundsearch/entry/status/")).text
    reconcile()
    library.messages()
    app.tasks["soundsearch.embed_missing"].apply(throw=True)
    assert Job.objects.get().priority == Priority.BACKFILL
    assert (search("door + impact").count, labelled_by()) == (1, {load_model().id})

    library.work()
    assert (status()["without_embedding"], labelled_by()) == (0, {load_model(tiny_model).id})
    assert reconcile().queued == 0
    assert library.messages() == []


def test_turning_the_encoder_off_and_on_decodes_nothing(
    library, configure, tiny_encoder, tiny_model
):
    chosen = {"ENCODER": str(tiny_encoder.folder), "MODEL": tiny_model}
    configure(**chosen)
    library.upload("Door", "door")
    library.work()
    for settings, model in (
        (dict.fromkeys(chosen), load_model()),
        (chosen, load_model(tiny_model)),
    ):
        configure(**settings)
        assert reconcile().queued == 0
        library.work()
        assert labelled_by() == {model.id}


def test_an_eager_task_never_fetches_and_the_status_says_what_to_do(
    library, configure, checkpoint, empty_cache, settings
):
    configure(ENCODER=str(checkpoint))
    settings.CELERY_TASK_ALWAYS_EAGER = True
    library.upload("Door", "door")
    assert (search("door + impact").count, empty_cache.exists()) == (1, False)
    assert "classifier fetch" in status()["encoder_note"]


def test_a_site_with_its_own_light_model_keeps_it_until_it_retrains(
    library, configure, clap, moderator, monkeypatch
):
    monkeypatch.setattr(training, "load_training_set", few_clips)
    taught = [library.upload("taught", clip("drips", n)) for n in range(10)]
    library.work()
    for sound in taught:
        relabel(sound, "drip")
    train("--force")
    own = active_model()

    configure(ENCODER=DEFAULT_ENCODER)
    reconcile()
    library.work()
    assert set(Analysis.objects.values_list("encoder_key", flat=True)) == {clap.key}
    assert (labelled_by(), status()["retraining_due"]) == ({own.id}, True)
    assert "does not use the encoder" in soup(moderator.get(MODELS)).text

    train("--force")
    assert (active_model().features, status()["retraining_due"]) == (clap.key, False)
    assert labelled_by() == {active_model().id}
    train("--rollback")
    assert labelled_by() == {own.id}


def test_a_damaged_encoder_stores_nothing_and_fails_no_search(
    library, configure, tiny_encoder, tiny_model, tmp_path, client, settings
):
    folder = shutil.copytree(tiny_encoder.folder, tmp_path / "encoder")
    configure(ENCODER=str(folder), MODEL=tiny_model)
    settings.CELERY_TASK_ALWAYS_EAGER = True
    library.upload("Before", "door")
    for file in ("audio-2.weights", "tokenizer.json"):
        damage(folder / file)
    door = library.upload("Door", "door")
    assert (library.entry(door).analysis.encoder_key, library.entry(door).label) == ("", "impact")
    assert client.get(API, {"query": "door"}).json()["count"] == 1
    assert "audio-2.weights is damaged" in status()["search_note"]
