"""The default features: texture, gesture and tonality, in families of equal weight."""

import numpy as np

from classifier.features import FeatureSet, gesture, texture
from classifier.features.envelopes import RATE, Envelopes
from classifier.features.tonality import tonality

_MARGIN = RATE // 20


def families(samples: np.ndarray) -> dict[str, np.ndarray]:
    # A margin of silence gives the shortest click enough frames for every statistic.
    samples = np.pad(samples, _MARGIN)
    bands = Envelopes.of(samples)
    return {
        "spectrum": texture.spectrum(bands),
        "marginals": texture.marginals(bands),
        "correlations": texture.correlations(bands),
        "modulation": texture.modulation(bands),
        "changes": texture.changes(bands),
        "contrast": texture.contrast(bands),
        "glides": texture.glides(bands),
        "shape": gesture.shape(bands),
        "dynamics": gesture.dynamics(bands),
        "rhythm": gesture.rhythm(bands),
        "grain": gesture.grain(samples),
        **tonality(samples),
    }


def _extract(samples: np.ndarray) -> np.ndarray:
    return np.concatenate(list(families(samples).values()))


DEFAULT = FeatureSet(
    name="default",
    version=1,
    rate=RATE,
    extract=_extract,
    families=tuple(len(family) for family in families(np.ones(1, dtype=np.float32)).values()),
)
