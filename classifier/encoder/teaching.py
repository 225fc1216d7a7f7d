"""Learn a class from its description and a few yes or no answers, in the embedding space."""

from dataclasses import dataclass

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.models.similarity import unit

# The description's own best matches count as this many sounds that were answered yes.
_SEEDS_WORTH = 1.0
_CENTRE_WORTH, _AWAY = 0.8, 0.8
# A class starts with a usual threshold, and answers move it from there.
_USUAL_THRESHOLD, _THRESHOLD_SPREAD, _SLOPE = 0.37, 0.12, 12


@dataclass(frozen=True)
class Scorer:
    direction: np.ndarray
    threshold: float

    @classmethod
    def from_numbers(cls, numbers: np.ndarray) -> "Scorer":
        return cls(numbers[:-1], float(numbers[-1]))

    def scores(self, embeddings: Embeddings) -> np.ndarray:
        return embeddings.similarities(self.direction)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-_SLOPE * (scores - self.threshold)))

    def numbers(self) -> np.ndarray:
        return np.append(self.direction, self.threshold)


def fit_scorer(
    phrase: np.ndarray, seeds: np.ndarray | None, yes: Embeddings, no: Embeddings
) -> Scorer:
    """`seeds` is the centre of the phrase's best matches, if the library has any."""
    found = yes.vectors.sum(axis=0) + (0 if seeds is None else _SEEDS_WORTH * seeds)
    # Until the library has such a sound, the phrase stands in for the centre.
    centre = unit(found) if found.any() else phrase
    direction = phrase + _CENTRE_WORTH * centre
    if len(no):
        wrong = no.vectors.mean(axis=0)
        direction = direction - _AWAY * len(no) / (len(no) + 2) * (
            wrong - (wrong @ centre) * centre
        )
    tried = _USUAL_THRESHOLD + np.linspace(-0.5, 0.7, 241)
    margins = [
        sign * (Scorer(direction, 0).scores(rows)[:, None] - tried)
        for sign, rows in ((1, yes), (-1, no))
    ]
    loss = np.logaddexp(0, -_SLOPE * np.concatenate(margins)).sum(axis=0)
    loss += ((tried - _USUAL_THRESHOLD) / _THRESHOLD_SPREAD) ** 2 / 2
    return Scorer(direction.astype(np.float32), float(tried[loss.argmin()]))
