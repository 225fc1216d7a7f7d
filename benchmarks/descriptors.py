"""Each Table 1 descriptor against Essentia, on the same frames of real clips."""

import numpy as np
from scipy.stats import spearmanr

from benchmarks import SOUNDS, report, size
from benchmarks.essentia_peer import Peer
from classifier.papers import descriptors
from classifier.training.dataset import read_dataset
from classifier.training.extraction import read_samples


def main() -> None:
    clips = read_dataset(SOUNDS / "events")[:: size(15, 500)]
    frames = np.concatenate(
        [descriptors.framed(read_samples(c.path, descriptors.RATE)) for c in clips]
    )
    frames = frames[frames.std(axis=1) > 1e-4]
    spectra = descriptors.magnitudes(frames)
    ours = {"mfcc": descriptors.mfcc(spectra), **descriptors.table1(frames, spectra)}
    # Essentia gives only the valleys, which are the second half of ours.
    ours["spectral_contrast"] = ours["spectral_contrast"][:, 6:]
    rows = {}
    for name, track in Peer().from_frames(frames).items():
        mine, theirs = (np.reshape(x, (len(frames), -1)).astype(float) for x in (ours[name], track))
        ranks = [spearmanr(a, b).statistic for a, b in zip(mine.T, theirs.T, strict=True)]
        error = np.median(np.abs(mine - theirs) / (np.abs(theirs) + 1e-12))
        rows[name] = {"lowest rank correlation": min(ranks), "median relative difference": error}
    report(f"{len(frames):,} frames of {len(clips)} clips", rows)


if __name__ == "__main__":
    main()
