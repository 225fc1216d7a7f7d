"""Run a graph on ONNX Runtime, on the calling thread alone."""

import os
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from classifier.encoder.folders import Encoder
from classifier.errors import EncoderError

_loading = Lock()


def run(encoder: Encoder, graph: str, **inputs: np.ndarray) -> list[np.ndarray]:
    return load(encoder, graph).run(None, inputs)


def load(encoder: Encoder, graph: str) -> Any:
    with _loading:  # Threads that start together would each load their own copy.
        return _session(encoder, graph, os.getpid())


@lru_cache(maxsize=6)
def _session(encoder: Encoder, graph: str, process: int) -> Any:
    """Each process makes its own, because a session does not survive a fork."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    path = encoder.folder / graph
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base.
        raise EncoderError(f"Cannot load {path}. Delete its folder to renew it.") from error
