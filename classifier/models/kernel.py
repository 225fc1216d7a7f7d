"""A kernel classifier, as plain arrays: inference needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from classifier.models.coupling import couple

# One wild feature should not outweigh all the others.
_CLIP = 5
_PHRASE_SHARPNESS = 20


@dataclass(frozen=True)
class Scaling:
    """Standardises columns, then weights them so that the total variance is 1."""

    mean: np.ndarray
    spread: np.ndarray
    weight: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, families: tuple[int, ...] = ()) -> "Scaling":
        sizes = np.repeat(families, families) if families else np.ones(features.shape[1])
        spread = features.std(axis=0, dtype=np.float64)
        return cls(
            features.mean(axis=0, dtype=np.float64).astype(np.float32),
            np.where(spread > 1e-12, spread, 1).astype(np.float32),
            np.sqrt(1 / sizes / np.sum(1 / sizes)).astype(np.float32),
        )

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Columns beyond those that it was fitted on are left out."""
        standard = np.clip(
            (features[..., : len(self.mean)] - self.mean) / self.spread, -_CLIP, _CLIP
        )
        return np.asarray(standard * self.weight, dtype=np.float32)

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Scaling":
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


class Kernel:
    """The radial basis function between any points and fixed centres."""

    def __init__(self, centres: np.ndarray, gamma: float) -> None:
        # Rounded as a model file stores them, so that saving changes no probability.
        self.centres = centres.astype(np.float16).astype(np.float32)
        self.gamma = float(gamma)
        self._norms = np.einsum("ij,ij->i", self.centres, self.centres)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        values = points @ self.centres.T
        values *= 2
        values -= self._norms
        values -= np.einsum("ij,ij->i", points, points)[:, None]
        values *= self.gamma
        return np.asarray(np.exp(values, out=values))


@dataclass(frozen=True)
class Phrases:
    """Embedded descriptions of classes, for features that end in an embedding of the same space."""

    owners: np.ndarray
    """The name of the class that each describes."""
    vectors: np.ndarray

    def scores(self, features: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        """A soft maximum of each class's cosines, which does not favour one with many phrases."""
        odds = np.exp(_PHRASE_SHARPNESS * features[:, -self.vectors.shape[1] :] @ self.vectors.T)
        means = [odds[:, self.owners == name].mean(axis=1) for name in classes]
        return np.log(np.stack(means, axis=1)) / _PHRASE_SHARPNESS

    def arrays(self) -> dict[str, np.ndarray]:
        return {"phrase_owners": self.owners, "phrase_vectors": self.vectors.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Phrases | None":
        if "phrase_owners" not in arrays:
            return None
        return cls(arrays["phrase_owners"], arrays["phrase_vectors"].astype(np.float32))


@dataclass(frozen=True)
class KernelClassifier:
    classes: tuple[str, ...]
    scaling: Scaling
    kernel: Kernel
    weights: np.ndarray
    """(centres, outputs). An output is the logit of a class, or of a pair of classes."""
    bias: np.ndarray
    pairwise: bool = False
    phrases: Phrases | None = None
    phrase_weight: float = 0

    @property
    def width(self) -> int:
        """How many features it takes."""
        return len(self.scaling.mean) + (self.phrases.vectors.shape[1] if self.phrases else 0)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """From (sounds, features) to (sounds, classes)."""
        logits = self.kernel(self.scaling(features)) @ self.weights + self.bias
        if self.phrases:
            logits += self.phrase_weight * self.phrases.scores(features, self.classes)
        return couple(logits, len(self.classes)) if self.pairwise else softmax(logits)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "classes": np.array(self.classes),
            "centres": self.kernel.centres.astype(np.float16),
            "gamma": np.array(self.kernel.gamma),
            "weights": self.weights,
            "bias": self.bias,
            "pairwise": np.array(self.pairwise),
            "phrase_weight": np.array(self.phrase_weight),
            **self.scaling.arrays(),
            **(self.phrases.arrays() if self.phrases else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "KernelClassifier":
        return cls(
            tuple(arrays["classes"].tolist()),
            Scaling.from_arrays(arrays),
            Kernel(arrays["centres"], float(arrays["gamma"])),
            arrays["weights"],
            arrays["bias"],
            bool(arrays["pairwise"]),
            Phrases.from_arrays(arrays),
            float(arrays.get("phrase_weight", 0)),
        )


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
