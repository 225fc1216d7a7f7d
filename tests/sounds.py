"""Synthesised audio in any format."""

import io
from functools import cache

import av
import numpy as np

from classifier.training.augmentation import coloured_noise
from demo.synthesis import RATE, render, wav


@cache
def clip(name, seed=1):
    return wav(render(name, seed))


def silence(seconds):
    return np.zeros(round(seconds * RATE), dtype=np.float32)


def encode(samples, container, codec, *, rate=RATE, layout="mono", options=None, into=None):
    """Float samples at `RATE`, of shape (samples,) or (samples, channels), as a file's bytes."""
    buffer = into or io.BytesIO()
    with av.open(buffer, "w", container, options=options or {}) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        packed = np.ascontiguousarray(samples, dtype=np.float32).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def scene(seconds, *events, noise=0.002):
    """Steady noise with physical models at the given times, as in `(3.0, "door")`."""
    samples = noise * coloured_noise(round(seconds * RATE), RATE, np.random.default_rng(1))
    for number, (time, name) in enumerate(events, 1):
        event = render(name, number)
        samples[round(time * RATE) :][: len(event)] += event
    return samples.astype(np.float32)
