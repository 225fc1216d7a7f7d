"""A sound's CLAP features: the network's pooled output, followed by its unit embedding."""

from functools import partial

import numpy as np

from classifier.encoder import sessions
from classifier.encoder.folders import VERSION, Encoder, audio_graph, is_encoder_key
from classifier.encoder.spectrogram import FRAME_RATE, image, log_mel
from classifier.encoder.text import embed_phrases
from classifier.errors import ModelError
from classifier.features import FeatureSet, feature_set_for, require_same_features
from classifier.features.envelopes import RATE
from classifier.models.similarity import unit

_WINDOW = 10 * FRAME_RATE
# Two strips hold 5 s. The allowance keeps a codec's padding from doubling the work.
_LONGEST_IN_TWO_STRIPS = 510
_SHORTEST_REMAINDER = 30
# About 90 dB under the peak, so that digital silence, dither and a codec's noise look alike.
_FLOOR_DECIBELS = -50


def encoder_features(encoder: Encoder) -> FeatureSet:
    """It takes the rate of the hand-made features, so that a sound is resampled only once."""
    extract, describe = partial(embed_audio, encoder), partial(embed_phrases, encoder)
    return FeatureSet(VERSION, RATE, extract, name=encoder.name, embed_phrases=describe)


def features_for(key: str, encoder: Encoder | None) -> FeatureSet:
    """The feature set that a model names, which may be the encoder's."""
    if not is_encoder_key(key):
        return feature_set_for(key)
    if encoder is None:
        raise ModelError("The model was trained on CLAP's features, and there is no encoder.")
    require_same_features(key, encoder.key)
    return encoder_features(encoder)


def embed_audio(encoder: Encoder, samples: np.ndarray) -> np.ndarray:
    """A short sound is repeated, as in CLAP's training. A long one is pooled over windows."""
    hop = RATE // FRAME_RATE
    decibels = _seamless(log_mel(np.pad(samples, (0, -len(samples) % hop)), RATE, "wrap")[:-1])
    rows, weights = [], []
    for start in range(0, max(len(decibels) - _SHORTEST_REMAINDER, 1), _WINDOW):
        end = min(start + _WINDOW, len(decibels))
        # The last window reaches back to stay whole, and counts only for what is new in it.
        rows.append(embed_frames(encoder, decibels[max(end - _WINDOW, 0) : end]))
        weights.append((end - start) * np.mean(10 ** (decibels[start:end] / 10)) ** 0.25)
    return pooled(encoder, np.stack(rows), np.array(weights))


def _seamless(decibels: np.ndarray) -> np.ndarray:
    """Remove what a codec or a cut leaves at the ends, which repeating would put in the middle.

    CLAP takes a gap of 20 ms in steady rain for another sound altogether.
    """
    decibels = np.maximum(decibels, _FLOOR_DECIBELS)
    level = 10 * np.log10(np.sum(10 ** (decibels / 10), axis=1))
    first, last = np.flatnonzero(level >= np.percentile(level, 10) - 3)[[0, -1]]
    decibels = decibels[first : last + 1]
    if len(decibels) > 20:
        ends = [0, 1, -2, -1]
        decibels[ends] = np.minimum(decibels[ends], decibels[2:-2].max(axis=0))
    return decibels


def embed_frames(encoder: Encoder, decibels: np.ndarray) -> np.ndarray:
    strips = 2 if len(decibels) <= _LONGEST_IN_TWO_STRIPS else 4
    graph = audio_graph(strips)
    [features], [embedding] = sessions.run(encoder, graph, decibels=image(decibels, strips))
    return np.concatenate([features, unit(embedding)])


def pooled(encoder: Encoder, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mean = np.average(rows, axis=0, weights=weights)
    mean[-encoder.dimensions :] = unit(mean[-encoder.dimensions :])
    # They are rounded as they will be stored, so that re-scoring gives the same probabilities.
    return mean.astype(np.float16).astype(np.float32)
