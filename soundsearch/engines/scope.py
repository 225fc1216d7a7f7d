"""Which entries a search may use, and which parts of that guess its answer depends on."""

from dataclasses import dataclass, field

import numpy as np

from classifier.search.arrays import sorted_set
from soundsearch.engines.conditions import Among

MOST_CHECKED = 30_000


class TooManyHidden(Exception):
    """Checking the guess would take longer than asking the host for all that is visible."""


@dataclass(frozen=True)
class Guess:
    """What a viewer could see a while ago. An answer stands once the host confirms `assumed`."""

    visible: Among
    share: float
    """Roughly what part of the library is visible."""
    _assumed: list[np.ndarray] = field(default_factory=list)

    def assume(self, entry_ids: np.ndarray) -> None:
        """Note that the answer would change if one of these had been hidden or published since."""
        self._assumed.append(entry_ids)

    @property
    def assumed(self) -> np.ndarray:
        return sorted_set(np.concatenate([np.zeros(0, np.int64), *self._assumed]))

    def with_hidden(self, count: int) -> int:
        """How many items to fetch so that this many are probably visible."""
        return int(1.15 * count / self.share) + 10
