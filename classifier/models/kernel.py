"""A kernel classifier, as plain arrays: inference needs only NumPy."""

from dataclasses import dataclass, fields

import numpy as np

from classifier.models.coupling import couple

# One wild feature should not outweigh all the others.
_CLIP = 5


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
        standard = np.clip((features - self.mean) / self.spread, -_CLIP, _CLIP)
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
class KernelClassifier:
    classes: tuple[str, ...]
    scaling: Scaling
    kernel: Kernel
    weights: np.ndarray
    """(centres, outputs). An output is the logit of a class, or of a pair of classes."""
    bias: np.ndarray
    pairwise: bool = False

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """From (sounds, features) to (sounds, classes)."""
        logits = self.kernel(self.scaling(features)) @ self.weights + self.bias
        return couple(logits, len(self.classes)) if self.pairwise else softmax(logits)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "classes": np.array(self.classes),
            "centres": self.kernel.centres.astype(np.float16),
            "gamma": np.array(self.kernel.gamma),
            "weights": self.weights,
            "bias": self.bias,
            "pairwise": np.array(self.pairwise),
            **self.scaling.arrays(),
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
        )


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
