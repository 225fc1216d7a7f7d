"""What scoring and the index both do with arrays."""

import numpy as np


def spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """All the numbers of these ranges, in order."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
