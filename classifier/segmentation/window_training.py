"""Training examples for the window classifier, cut as the default scheme cuts its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from classifier.errors import SkippedAudio, UnreadableAudio
from classifier.features import FeatureSet
from classifier.features.default import DEFAULT
from classifier.models.kernel import KernelClassifier
from classifier.segmentation.activity import Scale, regions
from classifier.segmentation.salience import HOP, measure_salience
from classifier.segmentation.sample_reader import SampleReader
from classifier.segmentation.windows import BACKGROUND, window_samples
from classifier.training.augmentation import (
    active_rms,
    band_limited,
    coloured_noise,
    equalised,
    varied,
)
from classifier.training.dataset import Clip
from classifier.training.extraction import in_parallel, read_samples
from classifier.training.ridge import fit_ridge
from classifier.training.training_set import TrainingSet

RATE = DEFAULT.rate
_WINDOWS_A_SCENE = 2
_BACKGROUND_EVERY = 3


def window_training_set(clips: Sequence[Clip], scenes: int) -> TrainingSet:
    calls = [(clip.path, scenes, seed) for seed, clip in enumerate(clips)]
    found = [
        (number, *window)
        for number, windows in enumerate(in_parallel(_clip_windows, calls, "Windows"))
        for window in windows
    ]
    numbers, scene, features = map(np.array, zip(*found, strict=True))
    return TrainingSet(
        DEFAULT.key,
        DEFAULT.families,
        features,
        labels=np.where(scene < 0, BACKGROUND, [clips[number].label for number in numbers]),
        groups=np.array([clips[number].group for number in numbers]),
        folds=np.array([clips[number].fold for number in numbers]),
        clips=numbers,
        original=scene <= 0,
        weights=np.ones(len(numbers), dtype=np.float32),
    )


def fit_window_classifier(examples: TrainingSet) -> KernelClassifier:
    """Restores half of the class priors, or a rare class would be given too much of the time."""
    classifier = fit_ridge(examples)
    counts = np.unique(examples.labels, return_counts=True)[1]
    counts[classifier.classes.index(BACKGROUND)] = counts.max()
    return replace(classifier, bias=np.log(counts) / 2)


def fit_background_detector(examples: TrainingSet, features: FeatureSet) -> KernelClassifier:
    """For an encoder, whose clip classifier labels the windows: this tells them from bare hiss."""
    sounds = examples[examples.original & (examples.clips % 2 == 0)]
    random, count = np.random.default_rng(5), len(sounds) // 3
    rows = np.stack([features(_hiss(random)) for _ in range(count)])
    numbers, yes = np.arange(count), np.ones(count, np.float32)
    names, labels = numbers.astype(str), np.full(count, BACKGROUND)
    hiss = TrainingSet(sounds.key, (), rows, labels, names, names, numbers, yes == 1, yes)
    both = sounds.with_labels(["sound"] * len(sounds)) + hiss
    return fit_ridge(
        replace(both, features=both.features[:, : len(sounds.scaling().mean)], phrases=None)
    )


def _clip_windows(path: Path, scenes: int, seed: int) -> list[tuple[int, np.ndarray]]:
    """Each window's scene and features. Scene 0 is the clip unaltered, and -1 is bare noise."""
    try:
        samples = read_samples(path, RATE)
    except (UnreadableAudio, SkippedAudio, OSError):
        return []
    random = np.random.default_rng([seed, 5])
    found = [
        (scene, features)
        for scene in range(scenes)
        for features in _scene_windows(varied(samples, RATE, random) if scene else samples, random)
    ]
    if seed % _BACKGROUND_EVERY == 0:
        found.append((-1, DEFAULT(_hiss(random))))
    return found


def _scene_windows(event: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    alone = np.pad(event, RATE * 2 // 3)
    decibels = random.uniform(8, 32) if random.random() < 0.75 else 70
    gain = active_rms(event, RATE) * 10 ** (-decibels / 20)
    scene = (alone + gain * coloured_noise(len(alone), RATE, random)).astype(np.float32)
    windows = [w for s in regions(measure_salience([scene]), Scale()) for w in s.windows]
    # Windows are drawn by energy, since a clip's quiet ones are often a pause or a tail.
    energy = np.array([np.linalg.norm(alone[a * HOP : b * HOP]) for a, b in windows], dtype=float)
    if not energy.any():
        return []
    count = min(_WINDOWS_A_SCENE, int(np.sum(energy > energy.max() / 5)))
    chosen = random.choice(len(windows), count, replace=False, p=energy / energy.sum())
    return [DEFAULT(window_samples(SampleReader([scene]), windows[number])) for number in chosen]


def _hiss(random: np.random.Generator) -> np.ndarray:
    """What recorders add: steady noise of any colour and bandwidth, sometimes with mains hum."""
    noise = coloured_noise(round(random.uniform(0.5, 3) * RATE), RATE, random)
    noise = band_limited(equalised(noise, RATE, random), RATE, random)
    time = np.arange(len(noise)) / RATE * random.choice([50, 60])
    hum = sum(random.random() / n * np.sin(2 * np.pi * n * time) for n in range(1, 6))
    mix = noise / noise.std() + hum * random.exponential(1) * (random.random() < 0.3)
    return window_samples(SampleReader([mix.astype(np.float32)]), (0, 3 * RATE // HOP))
