"""What scoring and the index both do with arrays."""

import numpy as np


def spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """All the numbers of these ranges, in order."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)


def sorted_set(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which recent releases do by hashing, and many times more slowly."""
    values = np.sort(values)
    return values[np.concatenate([[True], values[1:] != values[:-1]])] if len(values) else values
