"""Run a graph on ONNX Runtime, on the calling thread alone."""

import os
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from classifier.errors import EncoderError

_loading = Lock()


def run(graph: Path, **inputs: np.ndarray) -> list[np.ndarray]:
    return load(graph).run(None, inputs)


def load(graph: Path) -> Any:
    with _loading:  # Threads that start together would each load their own copy.
        return _session(graph, os.getpid())


@lru_cache(maxsize=6)
def _session(graph: Path, process: int) -> Any:
    """Each process makes its own, because a session does not survive a fork."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base.
        raise EncoderError(f"Cannot load {graph}. Delete its folder to renew it.") from error
