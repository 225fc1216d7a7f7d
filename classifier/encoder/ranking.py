"""How words and sound join in one score. The site's search and the command line share this.

A sound's first score is its cosine with the words, less its hubness, plus `WORDS_WORTH` times the
share of the words that its text has.
"""

import numpy as np

from classifier.encoder import text
from classifier.encoder.folders import Encoder
from classifier.models.similarity import unit

WORDS_WORTH = 0.22
SEEDS = 10
"""So many of the best sounds then say what the words sound like in this library."""
REACH = 0.3
"""A result's first score is at most about this far under the cut-off."""
FINAL_CUT_OFF = 0.45
"""Roughly the final score of a doubtful result."""
MOMENT_ALLOWANCE = 0.07
"""Taken off a moment's hubness, since its background lowers its cosine with any words."""

_CUT_OFF, _CUT_OFF_FOR_ODD_WORDS = -0.13, -0.03
_SEED_SHARPNESS, _FEEDBACK_WORTH = 12, 0.8
_MARGIN_SHARE, _WIDEST_MARGIN = 0.4, 0.12


def cut_off(encoder: Encoder, description: str) -> float:
    """The lowest first score of a seed. Names and gibberish are a little like everything."""
    is_english = any(text.is_common_word(encoder, word) for word in description.split())
    return _CUT_OFF if is_english else _CUT_OFF_FOR_ODD_WORDS


def centre(seeds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The mean of the seeds' vectors, in which the best count most."""
    return unit(np.exp(_SEED_SHARPNESS * (scores - scores.max())) @ seeds)


def final_scores(first: np.ndarray, agreement: np.ndarray) -> np.ndarray:
    return first + _FEEDBACK_WORTH * agreement


def with_feedback(
    first: np.ndarray, agreement: np.ndarray, best: float, bar: float
) -> tuple[np.ndarray, np.ndarray]:
    """The final scores, and which sounds are results. `agreement` is the cosine with the centre.

    The further the `best` seed is above the cut-off `bar`, the more results are admitted.
    """
    final = final_scores(first, agreement)
    margin = min(_MARGIN_SHARE * (best - bar), _WIDEST_MARGIN)
    return final, final >= FINAL_CUT_OFF + (bar - _CUT_OFF) - margin
