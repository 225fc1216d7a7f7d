import shutil

import pytest

from classifier.taxonomy import EVENTS, KINDS
from tests.sounds import clip


def test_classify_reports_each_file_and_carries_on_after_a_bad_one(run, dataset, tmp_path):
    (tmp_path / "empty.wav").touch()
    files = [tmp_path / "empty.wav", dataset / "impact/1.wav", tmp_path, dataset / "music/1.wav"]
    status, (empty, door, folder, tune), _ = run("classify", *files)
    assert status == 1
    assert empty == {"path": str(files[0]), "error": "The file is empty."}
    assert "cannot be read" in folder["error"]
    assert (door["kind"], door["event"]) == ("environmental", "impact")
    assert door["duration"] == pytest.approx(0.49)
    assert (tune["kind"], tune["event"]) == ("music", None)
    assert set(tune["kind_probabilities"]) == set(KINDS)
    assert set(tune["event_probabilities"]) == set(EVENTS)


@pytest.mark.parametrize(
    "method", [["--copies", 2], ["--features", "roma2010", "--learner", "svm", "--copies", 0]]
)
def test_a_trained_model_classifies_new_sounds(run, dataset, tmp_path, method):
    status, [summary], progress = run("train", dataset, "-o", tmp_path, *method)
    assert (status, summary["clips"], summary["events"]) == (0, 24, ["impact", "splash", "wind"])
    assert "24/24" in progress
    for name in ("door", "gusts", "tune"):
        (tmp_path / name).write_bytes(clip(name, 99))
    files = [tmp_path / name for name in ("door", "gusts", "tune")]
    _, results, _ = run("classify", "--model", tmp_path, *files)
    assert [r["event"] or r["kind"] for r in results] == ["impact", "wind", "music"]


def test_training_names_an_unreadable_clip_and_needs_no_speech_or_music(run, dataset, tmp_path):
    for label in ("impact", "wind"):
        shutil.copytree(dataset / label, tmp_path / "data" / label)
    (tmp_path / "data/wind/broken.wav").write_text("not audio")
    _, [summary], errors = run("train", tmp_path / "data", "-o", tmp_path, "--copies", 0)
    assert (summary["clips"], summary["left_out"], summary["kinds"]) == (12, 1, ["environmental"])
    assert "broken.wav: The file is not audio" in errors
    _, [door], _ = run("classify", "--model", tmp_path, dataset / "impact/1.wav")
    assert (door["event"], door["kind_probabilities"]) == ("impact", {"environmental": 1})


def test_a_mistake_gets_one_line_and_no_traceback(run, dataset, tmp_path):
    assert "fewer than two labels" in run("train", dataset / "wind")[2]
    assert "is not a folder" in run("train", tmp_path / "nowhere")[2]
    assert "not a model file" in run("classify", "--model", dataset / "wind/1.wav", "x")[2]


@pytest.mark.parametrize("features", ["default", "wan2001"])
def test_similar_ranks_every_file_with_the_nearest_first(run, dataset, tmp_path, features):
    (tmp_path / "query").write_bytes(clip("splash", 99))
    _, found, _ = run("similar", tmp_path / "query", dataset, "--features", features)
    distances = [line["distance"] for line in found]
    assert (len(found), distances) == (24, sorted(distances))
    assert all("/splash/" in line["path"] for line in found[:6])
    _, [same], _ = run(
        "similar", dataset / "wind/2.wav", dataset, "--features", features, "--limit", 1
    )
    assert same == {"path": str(dataset / "wind/2.wav"), "distance": pytest.approx(0, abs=1e-5)}
