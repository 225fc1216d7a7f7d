"""Labelled feature vectors: what a learner learns from, and what ships for retraining."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from classifier.models import archive
from classifier.models.kernel import Phrases, Scaling

TRAINING_SET_FILE = "training.npz"
_LEVELS = 255


@dataclass(frozen=True)
class TrainingSet:
    """Every array has a row for each example: a clip, or an augmented copy of one."""

    key: str
    families: tuple[int, ...]
    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    clips: np.ndarray
    """A number that a clip shares with its copies."""
    original: np.ndarray
    weights: np.ndarray
    phrases: Phrases | None = None
    """For an encoder's features, descriptions of every label and kind."""

    def scaling(self) -> Scaling:
        """The embedding is left out, since it is computed from the columns before it."""
        width = self.features.shape[1] - (self.phrases.vectors.shape[1] if self.phrases else 0)
        return Scaling.fit(self.features[:, :width], self.families)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> "TrainingSet":
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAYS})

    def __add__(self, other: "TrainingSet") -> "TrainingSet":
        other = replace(other, clips=other.clips + self.clips.max() + 1)
        joined = {n: np.concatenate([getattr(self, n), getattr(other, n)]) for n in _ARRAYS}
        return replace(self, **joined)  # type: ignore[arg-type]

    def with_labels(self, labels: "list[str] | np.ndarray") -> "TrainingSet":
        return replace(self, labels=np.array(labels))

    def with_columns(self, columns: np.ndarray) -> "TrainingSet":
        return replace(self, features=self.features[:, columns], families=(), phrases=None)

    def to_bytes(self) -> bytes:
        """Features are rounded to a byte each, which keeps the wheel small."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        # Scaling clips a value this far out in any case.
        mean, spread = self.features.mean(axis=0), self.features.std(axis=0)
        kept = np.clip(self.features, mean - 8 * spread, mean + 8 * spread)
        low, step = kept.min(axis=0), np.maximum(np.ptp(kept, axis=0), 1e-12) / _LEVELS
        arrays |= {"features": np.round((kept - low) / step).astype(np.uint8).T.copy()}
        arrays |= self.phrases.arrays() if self.phrases else {}
        manifest = {"features": self.key, "families": self.families}
        return archive.pack("training set", manifest, {**arrays, "low": low, "step": step})

    @classmethod
    def from_bytes(cls, data: bytes) -> "TrainingSet":
        stored = archive.unpack("training set", data)
        arrays = {name: stored.arrays[name] for name in _ARRAYS}
        restored = arrays["features"].T * stored.arrays["step"] + stored.arrays["low"]
        arrays["features"] = np.ascontiguousarray(restored, dtype=np.float32)
        key, families = stored.manifest["features"], tuple(stored.manifest["families"])
        return cls(key, families, **arrays, phrases=Phrases.from_arrays(stored.arrays))


_ARRAYS = [field.name for field in fields(TrainingSet)][2:-1]


def load_training_set(path: Path = archive.SHIPPED) -> TrainingSet:
    return TrainingSet.from_bytes(archive.read_file(path, TRAINING_SET_FILE))
