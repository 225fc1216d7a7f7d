"""Named, versioned feature sets."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from classifier.errors import ModelError

BUILT_IN = {
    "default": "classifier.features.default.DEFAULT",
    "roma2010": "classifier.papers.roma2010.ROMA2010",
    "mfcc": "classifier.papers.roma2010.MFCC",
    "wan2001": "classifier.papers.wan2001_features.WAN2001",
}


@dataclass(frozen=True)
class FeatureSet:
    """Turns a sound into a vector of fixed length.

    `extract` gets trimmed mono float32 samples at `rate`, with a peak near 1. Raise `version`
    whenever its numbers change meaning: models and stored features are tied to it.
    """

    version: int
    rate: int
    extract: Callable[[np.ndarray], np.ndarray]
    families: tuple[int, ...] = ()
    """Lengths of runs of columns that should weigh the same. By default each column does."""
    name: str = ""
    embed_phrases: Callable[[Sequence[str]], np.ndarray] | None = None
    """Only for an encoder, whose features end in an embedding that can be compared with text."""

    @property
    def key(self) -> str:
        return f"{self.name}:{self.version}"

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        vector = np.asarray(self.extract(samples), dtype=np.float32)
        if vector.ndim != 1 or not np.isfinite(vector).all():
            raise ModelError(f"The feature set {self.name} must give one row of finite numbers.")
        return vector


def feature_set(name: str) -> FeatureSet:
    """A built-in feature set, or the `FeatureSet` at a dotted path."""
    try:
        found = pkgutil.resolve_name(BUILT_IN.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise ModelError(
            f"There is no feature set {name!r} ({error}). "
            f"Use {', '.join(BUILT_IN)}, or the dotted path of a FeatureSet."
        ) from error
    if not isinstance(found, FeatureSet):
        raise ModelError(f"{name} is not an instance of classifier.features.FeatureSet.")
    return replace(found, name=name)


def feature_set_for(key: str) -> FeatureSet:
    """The feature set that a model or stored features name, if it is still that version."""
    found = feature_set(key.rpartition(":")[0])
    require_same_features(key, found.key)
    return found


def require_same_features(expected: str, given: str) -> None:
    if expected != given:
        raise ModelError(
            f"The model was trained on the features {expected}, but these are {given}. "
            "Train it again, or use a model made for these features."
        )
