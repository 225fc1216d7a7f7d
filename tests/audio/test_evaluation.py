from dataclasses import replace

import numpy as np
import pytest

from classifier.errors import DatasetError
from classifier.evaluation.crossvalidation import Folding
from classifier.evaluation.descriptors import forward_selection
from classifier.evaluation.metrics import HeldOut
from classifier.papers.methods import LEARNERS
from classifier.papers.wan2001 import NearestKind
from tests.audio.test_learning import blobs


def test_measures_of_known_predictions():
    truth = np.array(["a", "a", "a", "b"])
    result = HeldOut(["a", "b"], truth, np.array([[0.95, 0.05]] * 2 + [[0.35, 0.65]] * 2))
    assert result.figures() == pytest.approx(
        {
            "accuracy": 3 / 4,
            "balanced_accuracy": (2 / 3 + 1) / 2,
            "mean_average_precision": ((2 / 3 + 1 / 3 * 3 / 4) + 1 / 2) / 2,
            "expected_calibration_error": (0.05 + 0.15) / 2,
        }
    )
    assert result.confusion().rows == {"a": {"a": 2, "b": 1}, "b": {"a": 0, "b": 1}}


@pytest.mark.parametrize("learner", LEARNERS)
def test_only_random_folds_reward_remembering_a_recording(learner):
    examples, _ = blobs(120)
    recording = np.arange(120) // 4
    noise = np.random.default_rng(0).standard_normal((30, 20)).astype(np.float32)
    twins = replace(
        examples,
        features=noise[recording],
        labels=np.array(["drip", "wind"])[recording % 2],
        groups=recording.astype(str),
        folds=np.full(120, ""),
    )
    grouped, random = (
        Folding(repeats).held_out(twins, LEARNERS[learner]).figures()["accuracy"]
        for repeats in (0, 1)
    )
    assert grouped < 0.7
    assert random > grouped
    assert "OPTIMISTIC" in Folding(1).describe(twins)


def test_copies_stay_with_their_clip_and_balancing_touches_only_training():
    examples, _ = blobs(90)
    clips = np.arange(90) // 2
    labels = np.where(clips < 10, "drip", "wind")
    examples = replace(
        examples, clips=clips, labels=labels, original=np.arange(90) % 2 == 0, folds=np.full(90, "")
    )
    splits = list(Folding(balance=True).splits(examples))
    assert sorted(np.concatenate([test.clips for _, test in splits])) == list(range(45))
    for train, test in splits:
        assert not set(train.clips) & set(test.clips)
        assert np.sum(train.labels == "drip") == np.sum(train.labels == "wind")


def test_a_manifest_that_splits_a_group_is_refused():
    examples, _ = blobs(12)
    with pytest.raises(DatasetError, match="The group 0 is in folds"):
        list(Folding().splits(replace(examples, folds=np.array(["1", "2"] * 6))))


def test_selection_finds_the_informative_descriptor_first():
    names = np.array(["signal"] * 3 + ["noise", "hum", "hiss"])
    assert forward_selection(blobs(150)[0], names)[0] == "signal"


def test_the_papers_experiments_give_tables_json_and_plots(run, dataset, tmp_path):
    names = ["classification", "descriptors", "hierarchy", "selection"]
    method = ["--features", "roma2010", "--copies", 0, "--plots", tmp_path]
    status, found, _ = run("evaluate", dataset, *method, *(f"--experiment={n}" for n in names))
    kinds, events, descriptors, hierarchy, selection = found
    assert (status, kinds["experiment"], events["experiment"]) == (0, "kinds", "events")
    assert events["balanced_accuracy"] > 0.9
    assert list(descriptors["tables"]["Balanced accuracy"]["MFCC"]) == [
        "mv",
        "mvd",
        "mvdad",
        "mvdadt",
    ]
    assert hierarchy["tables"]["Accuracy"]["hierarchical"]["accuracy"] > 0.9
    assert len(selection["tables"]["Selected descriptors"]) == 14
    assert len(list(tmp_path.glob("*.png"))) == 7


def test_retrieval_is_reported_with_and_without_the_kind_stage(run, dataset):
    _, [found], _ = run("evaluate", dataset, "--experiment", "similarity")
    rows = found["tables"]["Retrieval"]
    assert {"wan2001", "wan2001, within the kind", "default, after feedback"} <= set(rows)
    # Each clip has five others of its label.
    assert (rows["default"]["precision at 10"], rows["default"]["recall at 10"]) == (0.5, 1)
    assert found["knn_features_kept"] < 48


def test_backward_elimination_drops_the_features_that_mislead():
    examples, _ = blobs(90)
    points = np.column_stack([(examples.labels == "wind") * 1.0, examples.features[:, 3:] * 9])
    stage = NearestKind.fit(points, np.where(points[:, 0], "music", "speech"), examples.groups)
    assert (stage.columns.tolist(), stage(np.array([0.9, 5, 5, 5]))) == ([0], "music")
