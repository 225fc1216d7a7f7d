"""How words and sound join in one score. The site's search and the command line share this.

A sound's first score is its cosine with the words, less its hubness, plus `WORDS_WORTH` times the
share of the words that its text has.
"""

import numpy as np

from classifier.encoder import text
from classifier.encoder.folders import Encoder

WORDS_WORTH = 0.15
SEEDS = 10
"""So many of the best results then say what the words sound like in this library."""
_FEEDBACK_WORTH = 0.4
_CUT_OFF, _CUT_OFF_FOR_ODD_WORDS = -0.10, 0.0


def cut_off(encoder: Encoder, description: str) -> float:
    """The lowest first score of a result. Names and gibberish are a little like everything."""
    is_english = any(text.is_common_word(encoder, word) for word in description.split())
    return _CUT_OFF if is_english else _CUT_OFF_FOR_ODD_WORDS


def with_feedback(
    first: np.ndarray, agreement: np.ndarray, bar: float
) -> tuple[np.ndarray, np.ndarray]:
    """The final scores, and which sounds are results. `agreement` is the cosine with the seeds."""
    return first + _FEEDBACK_WORTH * agreement, first >= bar
