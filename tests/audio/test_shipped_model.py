"""CI runs this on the oldest and the newest stack too, so all must give the same answers."""

import io
import json
from pathlib import Path

import pytest

from classifier.analysis import analyse
from demo.synthesis import MODELS
from tests.sounds import clip

GOLDEN = Path(__file__).with_name("golden_labels.json")


@pytest.mark.parametrize("name", MODELS)
def test_the_shipped_model_gives_the_same_labels_everywhere(name):
    label, probability = json.loads(GOLDEN.read_text())[name]
    prediction = analyse(io.BytesIO(clip(name))).prediction
    assert (prediction.label, prediction.probability) == (
        label,
        pytest.approx(probability, abs=0.01),
    )
