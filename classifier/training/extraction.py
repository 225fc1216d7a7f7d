"""Compute the features of many files, on all cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from classifier.audio.preparing import prepare
from classifier.audio.recording import read_recording
from classifier.encoder.phrases import phrases_of
from classifier.errors import DatasetError, SkippedAudio, UnreadableAudio
from classifier.features import FeatureSet
from classifier.models.kernel import Phrases
from classifier.taxonomy import KINDS, LABELS, MATERIALS
from classifier.training.augmentation import augment, augment_gently
from classifier.training.dataset import Clip
from classifier.training.training_set import TrainingSet

Result = TypeVar("Result")

# Below this, starting processes costs more than it saves.
_PARALLEL_FROM = 64


def in_parallel(
    function: Callable[..., Result], calls: Sequence[tuple[Any, ...]], description: str
) -> Iterator[Result]:
    """The results in order, behind a progress bar."""
    parallel = Parallel(n_jobs=-1 if len(calls) >= _PARALLEL_FROM else 1, return_as="generator")
    results = parallel(delayed(function)(*call) for call in calls)
    return iter(tqdm(results, description, len(calls), mininterval=1))


def read_samples(path: Path, rate: int) -> np.ndarray:
    recording = read_recording(path)
    return prepare(recording.excerpt, recording.rate, rate)


def extract_training_set(
    clips: Sequence[Clip], features: FeatureSet, *, copies: int = 0
) -> TrainingSet:
    """Each clip and `copies` augmented variants. An unusable clip is named and left out."""
    calls = [(clip.path, features, copies, seed) for seed, clip in enumerate(clips)]
    usable = {}
    for number, result in enumerate(
        in_parallel(file_features, calls, f"Features ({features.name})")
    ):
        if isinstance(result, str):
            tqdm.write(f"Left out {clips[number].path}: {result}", sys.stderr)
        else:
            usable[number] = result
    if not usable:
        raise DatasetError("None of the dataset's files could be used.")
    numbers = np.repeat(list(usable), copies + 1)
    return TrainingSet(
        features.key,
        features.families,
        np.concatenate(list(usable.values())),
        labels=np.array([clips[number].label for number in numbers]),
        groups=np.array([clips[number].group for number in numbers]),
        folds=np.array([clips[number].fold for number in numbers]),
        clips=numbers,
        original=np.arange(len(numbers)) % (copies + 1) == 0,
        weights=np.ones(len(numbers), dtype=np.float32),
        phrases=describe_classes(features, [clip.label for clip in clips]),
    )


def file_features(
    path: Path, features: FeatureSet, copies: int = 0, seed: int = 0
) -> np.ndarray | str:
    """A row for the file and for each augmented copy; or else why there is none."""
    rate = features.rate
    try:
        samples = read_samples(path, rate)
    except (UnreadableAudio, SkippedAudio, OSError) as error:
        return str(error)
    vary = augment_gently if features.embed_phrases else augment
    variants = (vary(samples, rate, np.random.default_rng([seed, n])) for n in range(copies))
    return np.stack([features(samples), *(features(prepare(v, rate, rate)) for v in variants)])


def describe_classes(features: FeatureSet, labels: Sequence[str]) -> Phrases | None:
    """Every built-in class is described too, since retraining may add it."""
    if features.embed_phrases is None:
        return None
    names = sorted({*labels, *LABELS, *KINDS, *MATERIALS})
    owners, texts = zip(*((n, text) for n in names for text in phrases_of(n)), strict=True)
    distinct, place = np.unique(texts, return_inverse=True)
    vectors = features.embed_phrases(distinct.tolist()).astype(np.float16).astype(np.float32)
    return Phrases(np.array(owners), vectors[place])
