import io
import shutil

import pytest
from django.core.management import CommandError, call_command

from classifier.cli import main
from classifier.training.comparison import Comparison, Trial
from soundsearch import relabel, search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.learning import candidates, rescoring
from soundsearch.learning.active_model import active_model, base_model
from soundsearch.models import Prediction, TrainedModel, Vector
from tests.app.conftest import link, soup
from tests.sounds import clip

MODELS = "/admin/soundsearch/trainedmodel/"


@pytest.fixture(scope="session")
def small_base(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    main(["train", str(dataset), "--encoder", "none", "--copies", "1", "--output", str(folder)])
    return str(folder)


@pytest.fixture
def site(library, configure, small_base, settings):
    """Ten reviewed sounds of classes that the base model lacks, and one that nobody reviewed."""
    configure(MODEL=small_base)
    kinds = [("drips", "drip"), ("crumple", "deformation")]
    uploads = [
        (library.upload("taught", clip(name, n)), label) for name, label in kinds for n in range(5)
    ]
    library.upload("unseen", clip("drips", 99))
    library.work()
    for sound, label in uploads:
        relabel(sound, label)
    shutil.rmtree(settings.MEDIA_ROOT)  # From here on, nothing can be decoded.
    return [sound for sound, _ in uploads]


def train(*arguments):
    output = io.StringIO()
    call_command("soundsearch_train", *arguments, stdout=output)
    return output.getvalue()


def test_the_command_learns_from_corrections_rescores_and_rolls_back(site):
    before, vectors = search("unseen")[0], list(Vector.objects.values_list("data", "stored_at"))
    assert "reviewed sounds, accuracy" in train()
    assert (before.event != "drip", search("unseen")[0].event) == (True, "drip")
    assert {result.probability for result in search("taught")} == {1}
    assert list(Vector.objects.values_list("data", "stored_at")) == vectors
    train("--rollback")
    after = search("unseen")[0]
    assert (after.label, after.probability) == (
        before.label,
        pytest.approx(before.probability, abs=1e-4),
    )


def test_a_moderator_trains_activates_and_rolls_back_without_a_shell(site, library, moderator):
    assert "waiting for a worker" in soup(moderator.post(MODELS, follow=True)).text
    assert "already being trained" in soup(moderator.post(MODELS, follow=True)).text
    library.messages()
    reconcile()
    library.work()
    url = link(soup(moderator.get(MODELS)), "Model #")
    assert len(soup(moderator.get(url)).select(".ss-confusion")) == 2
    assert active_model() == base_model()
    moderator.post(url)
    library.work()
    assert search("unseen")[0].event == "drip"
    assert (
        "Rolled back"
        in soup(
            moderator.post(MODELS, {"rollback": TrainedModel.objects.get().pk}, follow=True)
        ).text
    )
    library.work()
    assert set(Prediction.objects.values_list("model", flat=True)) == {base_model().id}


def test_a_model_that_got_worse_on_the_base_data_needs_insisting(library, configure, small_base):
    configure(MODEL=small_base)
    doors = [library.upload(audio=clip("door", seed)) for seed in range(10, 25)]
    library.work()
    for door in doors:
        relabel(door, "wind")
    with pytest.raises(CommandError, match=r"worse .* --activate \d+ --force"):
        train()
    assert active_model().id == base_model().id
    train("--activate", TrainedModel.objects.get().pk, "--force")
    assert active_model().id != base_model().id


def test_a_second_round_is_not_judged_on_what_the_active_model_learnt(site):
    train()
    train("--no-activate")
    reviewed = Comparison.from_json(TrainedModel.objects.latest("pk").comparison).reviewed
    assert (len(reviewed.truth), reviewed.active) == (10, reviewed.candidate)
    train("--rollback")
    with pytest.raises(CommandError, match="compared with another"):
        train("--activate", TrainedModel.objects.latest("pk").pk)


def test_too_few_corrections_give_a_clear_message(library):
    with pytest.raises(CommandError, match="at least 10 reviewed sounds, and there are 0"):
        train()
    with pytest.raises(CommandError, match="nothing to roll back"):
        train("--rollback")


def test_interrupted_rescoring_is_finished_by_the_reconcile(site, library, monkeypatch):
    train("--no-activate")
    candidates.activate(TrainedModel.objects.get())
    library.messages()
    monkeypatch.setattr(rescoring, "BATCH", 4)
    monkeypatch.setattr("soundsearch.work.slices.SECONDS", 0)
    next(rescoring.batches())
    assert (rescoring.outdated().count(), search().count) == (7, 11)
    reconcile()
    library.work()
    assert not rescoring.outdated().exists()


def test_worse_means_fewer_reviewed_sounds_right_or_a_real_fall_on_the_base_data():
    def trial(active, candidate):
        return Trial(["a"] * 100, *(["a"] * n + ["b"] * (100 - n) for n in (active, candidate)))

    assert not Comparison("", trial(50, 50), trial(60, 59)).is_worse
    assert Comparison("", trial(50, 49), trial(60, 70)).is_worse
    assert Comparison("", trial(10, 90), trial(60, 57)).is_worse
