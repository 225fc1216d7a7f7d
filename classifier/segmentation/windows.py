"""Classify the windows that the default scheme cuts, with the encoder or with the light model."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from classifier.audio.preparing import prepare
from classifier.encoder.audio import embed_audio
from classifier.encoder.folders import Encoder
from classifier.features.default import DEFAULT
from classifier.models import archive
from classifier.models.kernel import KernelClassifier
from classifier.models.model import Model
from classifier.segmentation.activity import Scale, Span
from classifier.segmentation.moments import WINDOWS_FILE
from classifier.segmentation.salience import HOP
from classifier.segmentation.sample_reader import SampleReader
from classifier.taxonomy import LABELS

BACKGROUND = "background"
_ENCODER_SCALE = Scale(pause=0.45, whole=4, cell=3, background_cell=4.5, tail=0.15)


def pack_window_classifier(classifier: KernelClassifier, features: str) -> bytes:
    return archive.pack("window classifier", {"features": features}, classifier.arrays())


@cache
def load_window_classifier(folder: Path = archive.SHIPPED) -> tuple[str, KernelClassifier]:
    """The key of its features too. The light one has every label; CLAP's only tells background."""
    stored = archive.unpack("window classifier", archive.read_file(folder, WINDOWS_FILE))
    return stored.manifest["features"], KernelClassifier.from_arrays(stored.arrays)


def window_samples(reader: SampleReader, window: Span) -> np.ndarray:
    samples = reader.read(window[0] * HOP, (window[1] + 1) * HOP)
    return prepare(samples, DEFAULT.rate, DEFAULT.rate)


@dataclass(frozen=True)
class WindowClassifier:
    encoder: Encoder | None = None
    """With one, every window is embedded."""
    model: Model | None = None
    """It labels the windows if it takes the encoder's features. Otherwise the light one does."""
    light: KernelClassifier | None = None
    """In place of the shipped one."""

    @property
    def uses_encoder(self) -> bool:
        return bool(self.encoder and self.model and self.model.features == self.encoder.key)

    @property
    def scale(self) -> Scale:
        return _ENCODER_SCALE if self.uses_encoder else Scale()

    @property
    def classes(self) -> tuple[str, ...]:
        return (*LABELS, BACKGROUND) if self.uses_encoder else self._light.classes

    @property
    def _light(self) -> KernelClassifier:
        return self.light or load_window_classifier()[1]

    def features(self, samples: np.ndarray) -> np.ndarray:
        """The hand-made features, followed by the encoder's if there is one."""
        encoded = [embed_audio(self.encoder, samples)] if self.encoder else []
        return np.concatenate([DEFAULT(samples), *encoded])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        light, encoded = np.hsplit(features, [sum(DEFAULT.families)])
        if not (self.uses_encoder and self.model):
            return self._light.probabilities(light)
        key, detector = load_window_classifier(archive.SHIPPED_CLAP)
        background = np.zeros((len(features), 1))
        if key == self.model.features:
            background[:, 0] = detector.probabilities(encoded)[
                :, detector.classes.index(BACKGROUND)
            ]
        return np.hstack([(1 - background) * self.model.label_probabilities(encoded), background])
