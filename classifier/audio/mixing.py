"""Mix any number of channels to one, without letting opposite phases cancel."""

from collections.abc import Iterator

import numpy as np

from classifier.audio.decoding import AudioStream

_OPPOSED = -0.5


def mono_blocks(stream: AudioStream) -> Iterator[np.ndarray]:
    """Average the channels, inverting any that has so far run against the loudest one."""
    covariance = np.zeros((stream.channels, stream.channels))
    weights = np.full(stream.channels, 1 / stream.channels, dtype=np.float32)
    for block in stream.blocks():
        if stream.channels == 1:
            yield block[:, 0]
            continue
        # Differences carry no DC offset, which would look like agreement between channels.
        changes = np.diff(block, axis=0)
        covariance += changes.T @ changes
        power = covariance.diagonal()
        loudest = power.argmax()
        opposed = covariance[loudest] < _OPPOSED * np.sqrt(power * power[loudest])
        signs = np.where(opposed, -1, 1)
        # Keep the first channel's polarity, or the mix would flip when the loudest one changes.
        yield block @ (weights * signs * signs[0]).astype(np.float32)
