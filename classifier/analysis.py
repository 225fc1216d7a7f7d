"""Everything that one pass over a file tells about a sound."""

from dataclasses import dataclass

import numpy as np

from classifier.audio.decoding import AudioFile
from classifier.audio.fingerprint import Fingerprint
from classifier.audio.preparing import prepare
from classifier.audio.recording import Progress, Recording, read_recording
from classifier.features import FeatureSet, feature_set_for
from classifier.limits import MAX_SECONDS
from classifier.models.model import Model, Prediction, load_model
from classifier.models.similarity import load_space


@dataclass(frozen=True)
class Analysis:
    duration: float
    rate: int
    peaks: bytes
    features: np.ndarray
    prediction: Prediction
    vector: np.ndarray
    """Its place in the similarity space."""
    fingerprint: Fingerprint


def features_of(recording: Recording, features: FeatureSet) -> np.ndarray:
    return features(prepare(recording.excerpt, recording.rate, features.rate))


def analyse(
    file: AudioFile,
    model: Model | None = None,
    *,
    max_seconds: float = MAX_SECONDS,
    progress: Progress | None = None,
) -> Analysis:
    """Decode and classify a file. Raises `UnreadableAudio` or `SkippedAudio` with the reason."""
    model = model or load_model()
    feature_set = feature_set_for(model.features)
    recording = read_recording(file, max_seconds=max_seconds, progress=progress)
    features = features_of(recording, feature_set)
    [prediction] = model.predict(features[None], feature_set.key)
    space = load_space()
    shared = space.features == model.features
    vector = space.embed(
        features if shared else features_of(recording, feature_set_for(space.features))
    )
    return Analysis(
        recording.duration,
        recording.rate,
        recording.peaks,
        features,
        prediction,
        vector,
        recording.fingerprint,
    )
