import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from classifier.analysis import analyse
from classifier.errors import ModelError
from classifier.models import archive
from classifier.models.coupling import couple
from classifier.models.model import Model, load_model
from classifier.papers.methods import LEARNERS
from classifier.taxonomy import LABELS, MATERIALS
from classifier.training.extraction import read_samples
from classifier.training.fitting import train_model
from classifier.training.folds import grouped_folds
from classifier.training.retraining import site_training_set
from classifier.training.training_set import TrainingSet, load_training_set
from demo.synthesis import RATE
from tests import needs
from tests.sounds import encode


def blobs(count=300, seed=0):
    """Three overlapping classes, whose true probabilities are known."""
    random, centres = np.random.default_rng(seed), 2.0 * np.eye(3, 6)
    label = np.arange(count) % 3
    points = (centres[label] + random.standard_normal((count, 6))).astype(np.float32)
    odds = np.exp(points @ centres.T)
    rows = np.arange(count)
    names = np.array(["drip", "impact", "wind"])[label]
    groups, yes = (rows // 2).astype(str), np.ones(count)
    examples = TrainingSet("blobs:1", (), points, names, groups, groups, rows, yes == 1, yes)
    return examples, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("learner", LEARNERS)
def test_probabilities_are_near_the_true_ones(learner):
    stage = LEARNERS[learner](blobs()[0])
    unseen, truth = blobs(seed=1)
    assert np.abs(stage.probabilities(unseen.features) - truth).mean() < 0.07


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_saved_model_gives_the_same_probabilities(learner):
    examples, _ = blobs()
    model = train_model(examples, LEARNERS[learner])
    reopened = Model.from_bytes(model.to_bytes())
    assert reopened.predict(examples.features, "blobs:1") == model.predict(
        examples.features, "blobs:1"
    )


def test_coupling_recovers_consistent_pairwise_probabilities():
    truth = np.array([0.5, 0.3, 0.15, 0.05])
    first, second = np.triu_indices(4, 1)
    assert couple(np.log(truth[first] / truth[second])[None], 4)[0] == pytest.approx(truth)


def test_folds_keep_groups_whole():
    examples, _ = blobs()
    folds = grouped_folds(examples, 5)
    assert set(folds) == set(range(5))
    assert len(set(zip(examples.groups, folds, strict=True))) == len(set(examples.groups))


def test_a_site_s_copies_share_a_group_and_its_separate_recordings_of_rain_do_not():
    files = sorted((needs.recordings("esc10") / "rain").iterdir())[:15]
    copy = io.BytesIO(encode(0.3 * read_samples(files[0], RATE), "mp3", "libmp3lame"))
    features = np.stack([analyse(file).features for file in (copy, *files)])
    groups = site_training_set(load_training_set(), features, ["drip"] * 16).groups
    assert groups[0] == groups[1]
    assert len(set(groups)) == 15


def test_a_model_refuses_features_of_another_version():
    with pytest.raises(ModelError, match="trained on the features default:0, but these are"):
        replace(load_model(), features="default:0").predict(np.zeros((1, 3)), "default:1")


def test_a_file_with_a_pickle_or_from_a_later_release_is_refused():
    pickled = io.BytesIO()
    np.savez(pickled, manifest=np.array([{"any": "object"}], dtype=object))
    with pytest.raises(ModelError, match="not a model file"):
        Model.from_bytes(pickled.getvalue())
    with pytest.raises(ModelError, match="Upgrade"):
        Model.from_bytes(archive.pack("model", {"format": archive.FORMAT_VERSION + 1}, {}))


def test_the_shipped_model_comes_with_its_training_set_and_credits():
    examples, model = load_training_set(), load_model()
    clips = examples[examples.original]
    assert (len(clips), set(clips.labels)) == (1524, set(LABELS))
    assert examples.key == model.features
    credits = list(csv.DictReader((archive.SHIPPED / "credits.csv").read_text().splitlines()))
    assert len(credits) > 1400
    assert all(row["author"] and row["licence"] and row["origin"] for row in credits)


def test_the_light_model_labels_recordings_that_it_has_not_seen():
    folder = needs.recordings("esc10")
    heard = {
        name: [analyse(file).prediction for file in sorted((folder / name).iterdir())]
        for name in ("rain", "sea_waves", "crackling_fire", "chainsaw")
    }
    assert np.mean([p.kind == "environmental" for each in heard.values() for p in each]) > 0.9
    liquid = [p.label in MATERIALS["liquid"] for p in heard["rain"]]
    assert np.mean(liquid) > 0.5
    assert np.mean([p.label in MATERIALS["liquid"] for p in heard["chainsaw"]]) < 0.1
