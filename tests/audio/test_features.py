import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from classifier.features import BUILT_IN, feature_set
from classifier.papers import descriptors
from classifier.papers.summaries import SUMMARIES, summarise
from tests import needs

GOLDEN = Path(__file__).with_name("golden_features.json")


def reference_signal(rate):
    """A gliding tone and a burst of noise, from arithmetic that no library release changes."""
    time = np.arange(rate) / rate
    noise = (np.arange(rate, dtype=np.int64) ** 2 * 7919 % 10_007) / 10_007 - 0.5
    tone = sum(np.sin(2 * np.pi * n * (300 + 60 * time) * time) / n for n in (1, 2, 3))
    burst = noise * (0.02 + np.exp(-20 * np.abs(time - 0.6)))
    return (0.4 * tone * np.exp(-3 * time) + burst).astype(np.float32)


@pytest.mark.parametrize("name", BUILT_IN)
def test_features_keep_their_values_until_their_version_changes(name):
    features = feature_set(name)
    expected = json.loads(GOLDEN.read_text())[features.key]
    assert features(reference_signal(features.rate)) == pytest.approx(expected, rel=0.01, abs=0.01)


def test_descriptors_of_a_known_tone():
    time = np.arange(descriptors.RATE) / descriptors.RATE
    tone = 0.05 * sum(np.sin(2 * np.pi * 1000 * n * time) for n in (1, 2, 3))
    frames = descriptors.framed(tone)[5:-5]
    found = descriptors.table1(frames, descriptors.magnitudes(frames))
    mean = {name: track.mean(axis=0) for name, track in found.items()}
    assert mean["spectral_centroid"] == pytest.approx(2000, rel=0.01)
    assert mean["spectral_spread"] == pytest.approx(2e6 / 3, rel=0.02)
    assert mean["spectral_complexity"] == 3
    assert mean["energy_band_ratio"] == pytest.approx([0, 0, 1, 0], abs=1e-3)
    assert mean["silence_rate"].tolist() == [1, 0, 0]
    assert mean["pitch_confidence"] > 0.9
    assert mean["inharmonicity"] < 0.01


def test_summaries_tell_an_attack_from_a_swell():
    decay = np.exp(-np.arange(100) / 10)
    struck, swelling = (
        dict(zip(SUMMARIES, row, strict=True))
        for row in summarise(np.stack([decay, decay[::-1]], axis=1), frame_rate=100)
    )
    assert struck["mean"] == pytest.approx(swelling["mean"])
    assert struck["temporal_centroid"] == pytest.approx(1 - swelling["temporal_centroid"])
    assert 10 ** swelling["log_attack_time"] == pytest.approx(0.155, abs=0.01)
    assert struck["temporal_skewness"] > 0 > swelling["temporal_skewness"]
    assert struck["decay"] > swelling["decay"]


def test_the_manuals_own_extractor_trains_and_is_tied_to_its_version(
    run, dataset, tmp_path, monkeypatch
):
    manual = (needs.ROOT / "docs/classifier.md").read_text()
    (tmp_path / "my_features.py").write_text(
        re.search(r"# my_features.py\n(.*?)```", manual, re.S)[1]
    )
    monkeypatch.syspath_prepend(tmp_path)
    run("train", dataset, "--features", "my_features.SPECTRUM", "-o", tmp_path, "--copies", 1)
    classify = ("classify", "--model", tmp_path, dataset / "wind/1.wav")
    assert run(*classify)[1][0]["event"] == "wind"
    module = sys.modules.pop("my_features")
    module.SPECTRUM = replace(module.SPECTRUM, version=2)
    monkeypatch.setitem(sys.modules, "my_features", module)
    assert "my_features.SPECTRUM:1, but these are my_features.SPECTRUM:2" in run(*classify)[2]
    assert "no feature set 'nowhere'" in run("train", dataset, "--features", "nowhere")[2]


def test_wan2001_has_the_papers_48_features():
    assert feature_set("wan2001")(reference_signal(8000)).shape == (48,)
