"""MFCC and Table 1, frame by frame, as the paper's authors' library computes them."""

from collections.abc import Iterable

import essentia
import essentia.standard as es
import numpy as np

from classifier.papers.descriptors import ENERGY_BANDS, FRAME, HOP, RATE, SILENCE_DECIBELS

essentia.log.infoActive = essentia.log.warningActive = False


class Peer:
    def __init__(self) -> None:
        self.window, self.spectrum = es.Windowing(type="hann"), es.Spectrum(size=FRAME)
        self.mfcc = es.MFCC(inputSize=FRAME // 2 + 1)
        self.hfc, self.crest, self.crossings = es.HFC(), es.Crest(), es.ZeroCrossingRate()
        self.pitch = es.PitchYinFFT(frameSize=FRAME)
        self.contrast = es.SpectralContrast(frameSize=FRAME, sampleRate=RATE)
        self.centroid, self.moments = es.Centroid(range=RATE / 2), es.CentralMoments(range=RATE / 2)
        self.complexity, self.power = es.SpectralComplexity(), es.InstantPower()
        self.bands = [
            es.EnergyBandRatio(startFrequency=a, stopFrequency=b) for a, b in ENERGY_BANDS
        ]
        self.peaks = es.SpectralPeaks(minFrequency=20, maxFrequency=RATE / 2, orderBy="frequency")
        self.harmonics = es.HarmonicPeaks()
        self.inharmonicity, self.tristimulus = es.Inharmonicity(), es.Tristimulus()

    def from_file(self, path: str) -> dict[str, np.ndarray]:
        audio = es.MonoLoader(filename=path, sampleRate=RATE)()
        return self.from_frames(es.FrameGenerator(audio, frameSize=FRAME, hopSize=HOP))

    def from_frames(self, frames: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
        rows = [self._describe(frame) for frame in frames]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _describe(self, frame: np.ndarray) -> dict[str, object]:
        spectrum = self.spectrum(self.window(frame))
        pitch, confidence = self.pitch(spectrum)
        shape, valleys = self.contrast(spectrum)
        harmonics = self.harmonics(*self.peaks(spectrum), pitch)
        power = self.power(frame)
        return {
            "mfcc": self.mfcc(spectrum)[1],
            "high_frequency_content": self.hfc(spectrum),
            "pitch_confidence": confidence,
            "spectral_contrast": valleys,
            "silence_rate": [power < 10 ** (decibels / 10) for decibels in SILENCE_DECIBELS],
            "spectral_centroid": self.centroid(spectrum),
            "spectral_complexity": self.complexity(spectrum),
            "spectral_crest": self.crest(spectrum),
            "spectral_spread": self.moments(spectrum)[2],
            "shape_based_contrast": shape,
            "energy_band_ratio": [band(spectrum) for band in self.bands],
            "zero_crossing_rate": self.crossings(frame),
            "inharmonicity": self.inharmonicity(*harmonics),
            "tristimulus": self.tristimulus(*harmonics),
        }
