"""The paper's feature sets: `roma2010` (MFCC, Tables 1 and 2) and the `mfcc` baseline."""

import numpy as np

from classifier.features import FeatureSet
from classifier.papers import descriptors
from classifier.papers.summaries import SUMMARIES, summarise


def _tracks(samples: np.ndarray) -> dict[str, np.ndarray]:
    signal = descriptors.framed(samples)
    spectra = descriptors.magnitudes(signal)
    tracks = {"mfcc": descriptors.mfcc(spectra), **descriptors.table1(signal, spectra)}
    return {name: track.reshape(len(signal), -1) for name, track in tracks.items()}


def _roma2010(samples: np.ndarray) -> np.ndarray:
    tracks = np.hstack(list(_tracks(samples).values()))
    return summarise(tracks, descriptors.RATE / descriptors.HOP).ravel()


def _mfcc(samples: np.ndarray) -> np.ndarray:
    coefficients = descriptors.mfcc(descriptors.magnitudes(descriptors.framed(samples)))
    return np.concatenate([coefficients.mean(axis=0), coefficients.std(axis=0)])


def columns() -> list[tuple[str, str]]:
    """The descriptor and the summary behind each column of `roma2010`."""
    return [
        (name, summary)
        for name, track in _tracks(np.ones(1, dtype=np.float32)).items()
        for _ in range(track.shape[1])
        for summary in SUMMARIES
    ]


ROMA2010 = FeatureSet(name="roma2010", version=1, rate=descriptors.RATE, extract=_roma2010)
MFCC = FeatureSet(name="mfcc", version=1, rate=descriptors.RATE, extract=_mfcc)
