"""Everything that one pass over a file tells about a sound."""

from dataclasses import dataclass

import numpy as np

from classifier.audio.decoding import AudioFile
from classifier.audio.fingerprint import Fingerprint
from classifier.audio.preparing import prepare
from classifier.audio.recording import Progress, read_recording
from classifier.encoder.audio import features_for
from classifier.encoder.embeddings import Embeddings
from classifier.encoder.folders import Encoder, is_encoder_key
from classifier.encoder.space import space_of
from classifier.limits import MAX_SECONDS
from classifier.models.model import Model, Prediction, shipped_model
from classifier.models.similarity import joined, load_space


@dataclass(frozen=True)
class Analysis:
    duration: float
    rate: int
    peaks: bytes
    fingerprint: Fingerprint
    prediction: Prediction
    feature_key: str
    features: np.ndarray
    """The hand-made features, or those of the model if it has a feature set of its own."""
    timbre: np.ndarray
    """Its place in the hand-made similarity space."""
    encoder: Encoder | None = None
    encoder_features: np.ndarray | None = None

    @property
    def embedding(self) -> Embeddings | None:
        if self.encoder is None or self.encoder_features is None:
            return None
        return space_of(self.encoder).embed(self.encoder_features)

    @property
    def vector(self) -> np.ndarray:
        """For comparing it with sounds that were analysed with the same encoder, or with none."""
        embedding = self.embedding
        return self.timbre if embedding is None else joined(self.timbre, embedding.vectors)


def analyse(
    file: AudioFile,
    model: Model | None = None,
    encoder: Encoder | None = None,
    *,
    max_seconds: float = MAX_SECONDS,
    progress: Progress | None = None,
) -> Analysis:
    """Decode and classify a file. Raises `UnreadableAudio` or `SkippedAudio` with the reason."""
    model, space = model or shipped_model(encoder.key if encoder else None), load_space()
    keys = {model.features, space.features, *([encoder.key] if encoder else [])}
    sets = {key: features_for(key, encoder) for key in keys}
    recording = read_recording(file, max_seconds=max_seconds, progress=progress)
    rates = {each.rate for each in sets.values()}
    samples = {rate: prepare(recording.excerpt, recording.rate, rate) for rate in rates}
    features = {key: each(samples[each.rate]) for key, each in sets.items()}
    [prediction] = model.predict(features[model.features][None], model.features)
    light = space.features if is_encoder_key(model.features) else model.features
    return Analysis(
        recording.duration,
        recording.rate,
        recording.peaks,
        recording.fingerprint,
        prediction,
        light,
        features[light],
        space.embed(features[space.features]),
        encoder,
        features[encoder.key] if encoder else None,
    )
