"""Accuracy on held-out clips under conditions that training never produced.

The backgrounds are ESC-10 recordings and the codecs are real ones; augmentation uses neither.
"""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import SOUNDS
from benchmarks.out_of_fold import fold_models
from classifier.analysis import analyse
from classifier.evaluation.findings import Table
from classifier.models.model import Prediction
from classifier.taxonomy import GAVER_EVENTS, KINDS, kind_of
from classifier.training.augmentation import active_rms
from classifier.training.dataset import read_dataset
from classifier.training.extraction import in_parallel, read_samples
from classifier.training.training_set import load_training_set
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
    return np.stack([analyse(file).features for file in files])


def scores(labels: np.ndarray, predictions: list[Prediction]) -> dict[str, float]:
    kinds = np.array([prediction.kind for prediction in predictions])
    events = np.array(
        [max(GAVER_EVENTS, key=p.event_probabilities.__getitem__) for p in predictions]
    )
    true_kinds = np.array(list(map(kind_of, labels)))
    return {
        **{f"{kind} recall": np.mean(kinds[true_kinds == kind] == kind) for kind in KINDS},
        "11 events, balanced": np.mean([np.mean(events[labels == e] == e) for e in GAVER_EVENTS]),
    }


def main() -> None:
    clips = read_dataset(SOUNDS / "events")
    calls = [(clip.path, number) for number, clip in enumerate(clips)]
    altered = np.stack(list(in_parallel(features, calls, "Altering")))
    folds = list(fold_models(load_training_set()))
    labels = np.concatenate([test.labels for _, test in folds])
    rows = {
        name: scores(
            labels,
            [p for model, test in folds for p in model.predict(altered[test.clips, n], test.key)],
        )
        for n, name in enumerate(CONDITIONS)
    }
    print(Table("Held-out clips", rows).text())
    guesses = [p for model, test in folds for p in model.predict(test.features, test.key)]
    seconds = [float(clips[n].details["seconds"]) for _, test in folds for n in test.clips]
    music = [
        (s >= 5, p.kind == "music")
        for s, p, label in zip(seconds, guesses, labels, strict=True)
        if label == "music"
    ]
    for name, is_long in (("5 s or more", True), ("under 5 s", False)):
        right = [hit for long, hit in music if long == is_long]
        print(f"Music recall, {len(right)} clips of {name}: {np.mean(right):.3f}")
    others = read_dataset(SOUNDS / "esc10")
    share = np.mean([analyse(clip.path).prediction.kind == "environmental" for clip in others])
    print(f"ESC-10 clips that the shipped model calls environmental: {share:.3f}")


if __name__ == "__main__":
    main()
