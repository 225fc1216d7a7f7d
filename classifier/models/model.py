"""The two-stage model: first the kind of a sound, then its event."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from classifier.errors import ModelError
from classifier.features import require_same_features
from classifier.models import archive
from classifier.models.kernel import KernelClassifier
from classifier.taxonomy import ENVIRONMENTAL, LABELS, event_of

MODEL_FILE = "model.npz"


@dataclass(frozen=True)
class Prediction:
    kind_probabilities: dict[str, float]
    event_probabilities: dict[str, float]
    """If the sound were environmental, and so present for every kind."""

    @property
    def kind(self) -> str:
        return max(self.kind_probabilities, key=self.kind_probabilities.__getitem__)

    @property
    def label(self) -> str:
        if self.kind != ENVIRONMENTAL:
            return self.kind
        return max(self.event_probabilities, key=self.event_probabilities.__getitem__)

    @property
    def event(self) -> str | None:
        return event_of(self.label)

    @property
    def label_probabilities(self) -> dict[str, float]:
        """Both stages multiplied out, likeliest first."""
        joint = dict(self.kind_probabilities)
        environmental = joint.pop(ENVIRONMENTAL)
        joint |= {event: environmental * p for event, p in self.event_probabilities.items()}
        return dict(sorted(joint.items(), key=lambda item: -item[1]))

    @property
    def probability(self) -> float:
        return {**self.kind_probabilities, **self.event_probabilities}[self.label]


@dataclass(frozen=True)
class Model:
    features: str
    """The key (`name:version`) of the feature set that the model was trained on."""
    kind: KernelClassifier
    event: KernelClassifier
    id: str = ""
    """A fingerprint of the file that the model was read from."""

    def predict(self, features: np.ndarray, key: str) -> list[Prediction]:
        """Classify rows of features that the feature set `key` computed."""
        require_same_features(self.features, key)
        if features.shape[1] != self.kind.width:
            raise ModelError(
                f"The model expects {self.kind.width} features and {key} gave "
                f"{features.shape[1]}. Raise the feature set's version and train again."
            )
        kinds, events = (
            [
                dict(zip(stage.classes, row, strict=True))
                for row in stage.probabilities(features).tolist()
            ]
            for stage in (self.kind, self.event)
        )
        return [Prediction(*pair) for pair in zip(kinds, events, strict=True)]

    def label_probabilities(self, features: np.ndarray) -> np.ndarray:
        """Both stages multiplied out, of shape (rows, `LABELS`)."""
        rows = (each.label_probabilities for each in self.predict(features, self.features))
        return np.array([[row.get(label, 0.0) for label in LABELS] for row in rows])

    def to_bytes(self) -> bytes:
        arrays = archive.prefixed("kind", self.kind.arrays())
        arrays |= archive.prefixed("event", self.event.arrays())
        return archive.pack("model", {"features": self.features}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        stored = archive.unpack("model", data)
        kind, event = (
            KernelClassifier.from_arrays(stored.under(name)) for name in ("kind", "event")
        )
        return cls(stored.manifest["features"], kind, event, archive.fingerprint(data))


def load_model(path: Path = archive.SHIPPED) -> Model:
    """The model in a file or in a folder that `train` wrote; by default the light one."""
    return _loaded(path)


@cache
def _loaded(path: Path) -> Model:
    return Model.from_bytes(archive.read_file(path, MODEL_FILE))


def shipped_folder(encoder_key: str | None) -> Path:
    """CLAP's model fits only the default encoder. With any other, or none, the light one labels."""
    fits = encoder_key and encoder_key == load_model(archive.SHIPPED_CLAP).features
    return archive.SHIPPED_CLAP if fits else archive.SHIPPED


def shipped_model(encoder_key: str | None) -> Model:
    return load_model(shipped_folder(encoder_key))
