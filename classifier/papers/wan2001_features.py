"""The 48 features of Wan, Liu and Wang (2001): 9 of time, 26 of frequency and 13 MFCCs."""

import librosa
import numpy as np
import scipy.fft

from classifier.features import FeatureSet
from classifier.features.spectra import TINY, frames

RATE = 8000
FRAME, HOP = 256, 128
_HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)

# The paper names the features and leaves these choices open.
_SILENCE = 10 ** (-40 / 10)
_SUB_BANDS = np.searchsorted(_HERTZ, [0, 500, 1000, 2000])
_PITCH_LAGS = np.arange(8, 128)  # 1,000 to 63 Hz
_LPC_ORDER = 10


def _extract(samples: np.ndarray) -> np.ndarray:
    every = frames(samples.astype(np.float64), FRAME, HOP)
    energy = (every**2).sum(axis=1)
    sounding = energy >= _SILENCE * energy.max()
    signal, energy = every[sounding] * np.hamming(FRAME), energy[sounding]
    volume = np.sqrt(energy / FRAME)
    magnitude = np.abs(scipy.fft.rfft(signal))
    power = magnitude**2 + TINY
    share = power / power.sum(axis=1, keepdims=True)
    centroid = share @ _HERTZ
    echo = scipy.fft.irfft(np.abs(scipy.fft.rfft(signal, 2 * FRAME)) ** 2 + TINY)
    echo /= echo[:, :1]
    crossings = np.diff(signal > 0, axis=1).mean(axis=1)
    spectral = np.column_stack(
        [
            centroid,
            np.sqrt((share * (_HERTZ - centroid[:, None]) ** 2).sum(axis=1)),
            np.add.reduceat(share, _SUB_BANDS, axis=1),
            RATE / _PITCH_LAGS[echo[:, _PITCH_LAGS].argmax(axis=1)],
            echo[:, _PITCH_LAGS].max(axis=1),
            *_formants(echo, magnitude),
            magnitude.mean(axis=1),
        ]
    )
    bands = librosa.feature.melspectrogram(S=power.T, sr=RATE, n_mels=26)
    return np.concatenate(
        [
            _mean_and_deviation(np.column_stack([volume, crossings, energy])),
            [np.ptp(volume) / (volume.max() + TINY), 1 - sounding.mean(), energy.sum()],
            _mean_and_deviation(spectral),
            librosa.feature.mfcc(S=librosa.power_to_db(bands, top_db=None), n_mfcc=13).mean(axis=1),
        ]
    )


def _formants(echo: np.ndarray, magnitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and amplitude of the two lowest peaks of the linear-prediction envelope."""
    order = np.arange(_LPC_ORDER)
    system = echo[:, np.abs(order[:, None] - order)] + 1e-6 * np.eye(_LPC_ORDER)
    predictor = np.linalg.solve(system, echo[:, 1 : _LPC_ORDER + 1, None])[:, :, 0]
    inverse = np.abs(scipy.fft.rfft(np.column_stack([np.ones(len(echo)), -predictor]), FRAME))
    is_peak = (inverse[:, 1:-1] < inverse[:, :-2]) & (inverse[:, 1:-1] <= inverse[:, 2:])
    bins = np.argsort(~is_peak, axis=1, kind="stable")[:, :2]
    found = np.take_along_axis(is_peak, bins, axis=1)
    return _HERTZ[bins + 1] * found, np.take_along_axis(magnitude, bins + 1, axis=1) * found


def _mean_and_deviation(tracks: np.ndarray) -> np.ndarray:
    return np.concatenate([tracks.mean(axis=0), tracks.std(axis=0)])


WAN2001 = FeatureSet(name="wan2001", version=1, rate=RATE, extract=_extract)
