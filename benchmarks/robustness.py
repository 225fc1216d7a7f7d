"""Accuracy on held-out clips under conditions that training never produced.

The backgrounds are ESC-10 recordings and the codecs are real ones; augmentation uses neither.
"""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import SOUNDS, report, size
from benchmarks.out_of_fold import base_set
from classifier.analysis import analyse
from classifier.encoder.fetching import fetch
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.models.model import Prediction
from classifier.taxonomy import GAVER_EVENTS, KINDS, kind_of
from classifier.training.augmentation import active_rms
from classifier.training.dataset import read_dataset
from classifier.training.extraction import in_parallel, read_samples
from classifier.training.fitting import train_model
from demo.synthesis import RATE, wav
from tests.sounds import encode

BACKGROUNDS = sorted(
    path for name in ("rain", "helicopter") for path in (SOUNDS / "esc10" / name).glob("*.ogg")
)


def over_background(samples: np.ndarray, seed: int, decibels: float) -> bytes:
    padded = np.pad(samples, RATE // 2)
    noise = np.resize(read_samples(BACKGROUNDS[seed % len(BACKGROUNDS)], RATE), len(padded))
    mix = padded + noise * active_rms(samples, RATE) / noise.std() * 10 ** (-decibels / 20)
    return wav(mix / np.abs(mix).max())


CONDITIONS: dict[str, Callable[[np.ndarray, int], bytes]] = {
    "as recorded": lambda x, seed: wav(x),
    "MP3": lambda x, seed: encode(x, "mp3", "libmp3lame"),
    "8 kHz mu-law": lambda x, seed: encode(x, "wav", "pcm_mulaw", rate=8000),
    "background 20 dB down": lambda x, seed: over_background(x, seed, 20),
    "background 10 dB down": lambda x, seed: over_background(x, seed, 10),
}


def features(path: Path, seed: int) -> np.ndarray:
    samples = 0.8 * read_samples(path, RATE)
    files = (io.BytesIO(condition(samples, seed)) for condition in CONDITIONS.values())
    return np.stack(
        [analyse(file, encoder=fetch(DEFAULT_ENCODER)).encoder_features for file in files]
    )


def scores(labels: np.ndarray, predictions: list[Prediction]) -> dict[str, float]:
    kinds = np.array([prediction.kind for prediction in predictions])
    events = np.array(
        [max(GAVER_EVENTS, key=p.event_probabilities.__getitem__) for p in predictions]
    )
    true_kinds = np.array(list(map(kind_of, labels)))
    return {
        **{
            f"{kind} recall": np.mean(kinds[true_kinds == kind] == kind)
            for kind in KINDS
            if kind in true_kinds
        },
        "11 events, balanced": np.mean(
            [np.mean(events[labels == e] == e) for e in GAVER_EVENTS if e in labels]
        ),
    }


def main() -> None:
    """The last fold, under a model of the others."""
    clips, examples = read_dataset(SOUNDS / "events"), base_set()
    is_held_out = examples.folds == max(examples.folds)
    model = train_model(examples[~is_held_out])
    test = examples[is_held_out & examples.original]
    test = test[np.arange(len(test)) % size(1, 10) == 0]
    calls = [(clips[number].path, number) for number in test.clips]
    altered = np.stack(list(in_parallel(features, calls, "Altering")))
    rows = {
        name: scores(test.labels, model.predict(altered[:, number], test.key))
        for number, name in enumerate(CONDITIONS)
    }
    report(f"{len(test)} held-out clips", rows)


if __name__ == "__main__":
    main()
