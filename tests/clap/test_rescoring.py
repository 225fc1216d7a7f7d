import pytest

from soundsearch import relabel
from soundsearch.learning import training
from soundsearch.models import Moment
from tests import needs
from tests.app.test_encoder import few_clips
from tests.app.test_training import train
from tests.sounds import clip


def moments():
    columns = ("start", "end", "label", "probability", "rank")
    return list(Moment.objects.order_by("pk").values_list(*columns))


@pytest.mark.usefixtures("upload")
def test_a_rollback_gives_every_moment_its_former_label_and_probability(library, monkeypatch):
    monkeypatch.setattr(training, "load_training_set", few_clips)
    library.upload("Tap", (needs.recordings("long") / "water-splashes.mp3").read_bytes())
    taught = [library.upload("taught", clip("splash", seed)) for seed in range(10)]
    library.work()
    for sound in taught:
        relabel(sound, "pour")
    before = moments()
    train("--force")
    assert moments() != before
    train("--rollback")
    assert moments() == before
