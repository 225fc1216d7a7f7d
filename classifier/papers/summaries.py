"""Table 2 of Roma et al. (2010): twelve numbers for how a descriptor moves over a sound."""

import numpy as np

from classifier.features.spectra import TINY

SUMMARIES = (
    "mean",
    "variance",
    "derivative_mean",
    "derivative_variance",
    "second_derivative_mean",
    "second_derivative_variance",
    "log_attack_time",
    "decay",
    "temporal_centroid",
    "temporal_kurtosis",
    "temporal_skewness",
    "temporal_flatness",
)
SUMMARY_SETS = {
    "mv": SUMMARIES[:2],
    "mvd": SUMMARIES[:6],
    "mvdad": SUMMARIES[:8],
    "mvdadt": SUMMARIES,
}


def summarise(tracks: np.ndarray, frame_rate: float) -> np.ndarray:
    """From (frames, descriptors) to (descriptors, `SUMMARIES`)."""
    rows = []
    for order in range(3):
        change = np.abs(np.diff(tracks, order, axis=0)) if order else tracks
        rows += [change.mean(axis=0), change.var(axis=0)]

    # The rest read a track as an envelope, so it is first moved into the range 0 to 1.
    envelope = (tracks - tracks.min(axis=0)) / (np.ptp(tracks, axis=0) + TINY) + 1e-3
    top = envelope.max(axis=0)
    attack = (envelope >= 0.9 * top).argmax(axis=0) - (envelope >= 0.2 * top).argmax(axis=0)
    time = np.linspace(0, 1, len(tracks))[:, None]
    mass = envelope / envelope.sum(axis=0)
    centroid = (mass * time).sum(axis=0)
    second, third, fourth = ((mass * (time - centroid) ** n).sum(axis=0) for n in (2, 3, 4))
    seconds = len(tracks) / frame_rate
    rows += [
        np.log10((attack + 0.5) / frame_rate),
        # Gouyon and Herrera's strong decay: much energy, early.
        np.sqrt((envelope**2).sum(axis=0) / frame_rate / (centroid * seconds)),
        centroid,
        fourth / second**2 - 3,
        third / second**1.5,
        np.exp(np.log(envelope).mean(axis=0)) / envelope.mean(axis=0),
    ]
    return np.stack(rows, axis=1)
