"""Counts and facets for one viewer.

A few matches are all checked against the host's table. Of more, a sample is checked for each count,
so a value is never shown unless the viewer may see a sound that has it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundsearch.engines.base import Bucket, Searcher
from soundsearch.engines.conditions import Condition, all_of
from soundsearch.retrieval.visibility import Viewer
from soundsearch.sources.fields import key_and_label

EXACT = 1000
"""Up to so many sounds, counts are exact."""
_SAMPLE, _SMALL_SAMPLE, _VALUE_SAMPLE, _CLOSER_SAMPLE = 160, 30, 4, 100
_MOST_CHECKED = 50_000
# The sets around a few matches, such as those of the other classes, may be a little larger.
_AROUND = 1500
# A value's own small sample is weighed against so many sounds with the whole sample's share.
_PRIOR = 12


@dataclass(frozen=True)
class Count:
    value: int
    approximate: bool = False

    def __bool__(self) -> bool:
        return self.value > 0


Counts = dict[str, Count]


class Counter:
    """Its methods return functions, so that one query can check the samples of them all."""

    def __init__(self, searcher: Searcher, viewer: Viewer, matches: Condition) -> None:
        self._searcher, self._viewer, self._matches = searcher, viewer, matches
        self._own: Condition | None = None
        self._whole = searcher.count(matches, _SAMPLE)
        self._limit = _AROUND if self._whole.count <= EXACT else _SMALL_SAMPLE
        if self._whole.count > EXACT:
            viewer.expect(self._whole.sample)

    def reconsider(self) -> bool:
        """Many matches may be hidden, and the viewer's own be few. If so, count again, exactly."""
        if self._whole.count > _MOST_CHECKED and self._share < 0.1:
            self._own = self._viewer.own
            return self._own is not None
        if not self._limit < self._whole.count <= _MOST_CHECKED or self._whole.count <= EXACT:
            return False
        if is_few := self._whole.count * (self._share - 0.1) <= EXACT:
            self._limit = _MOST_CHECKED
        return is_few

    @cached_property
    def _share(self) -> float:
        return float(self._viewer.sees(self._whole.sample).mean()) if self._whole.count else 1.0

    def total(self, condition: Condition, group: str | None = None) -> Callable[[], Count]:
        size = _SAMPLE if condition == self._matches else _SMALL_SAMPLE
        counts = self._counts(condition, size, lambda c, n: {"": self._searcher.count(c, n, group)})
        return lambda: counts().get("", Count(0))

    def classes(self, condition: Condition) -> Callable[[], Counts]:
        return self._counts(condition, _VALUE_SAMPLE, self._searcher.classes)

    def facet(
        self, condition: Condition, field: str, size: int, also: Sequence[str] = ()
    ) -> Callable[[], Counts]:
        def buckets(condition: Condition, sample: int) -> dict[str, Bucket]:
            return self._searcher.buckets(condition, field, size, sample, also)

        return self._counts(condition, _VALUE_SAMPLE, buckets)

    def _counts(
        self,
        condition: Condition,
        sample: int,
        count: Callable[[Condition, int], Mapping[str, Bucket]],
    ) -> Callable[[], Counts]:
        if own := self._own:
            return lambda: _exact(count(all_of(own, condition), 0))
        limit = self._limit if condition == self._matches else min(self._limit, _AROUND)
        if (sounds := self._searcher.sounds(condition, limit)) is not None:
            self._viewer.expect(sounds)
            return lambda: _exact(count(self._viewer.limited(condition, sounds), 0))
        buckets = count(condition, sample)
        for bucket in buckets.values():
            self._viewer.expect(bucket.sample)

        def estimates() -> Counts:
            found = dict(buckets)
            # A small sample may be all hidden by chance, and its value would then count as absent.
            if unproven := [name for name, bucket in found.items() if self._is_unproven(bucket)]:
                closer = count(condition, _CLOSER_SAMPLE)
                found |= {name: closer[name] for name in unproven if name in closer}
                for name in unproven:
                    self._viewer.expect(found[name].sample)
            return {name: n for name, bucket in found.items() if (n := self._estimate(bucket))}

        return estimates

    def _is_unproven(self, bucket: Bucket) -> bool:
        return bucket.count > len(bucket.sample) and not self._viewer.sees(bucket.sample).any()

    def _estimate(self, bucket: Bucket) -> Count:
        seen, checked = int(np.count_nonzero(self._viewer.sees(bucket.sample))), len(bucket.sample)
        share = (seen + _PRIOR * self._share) / (checked + _PRIOR) if seen else 0
        return Count(seen + round(max(bucket.count - checked, 0) * share), approximate=True)


def by_key(indexed: Counts) -> tuple[Counts, dict[str, str]]:
    """A facet's counts under the values that a filter takes, commonest first, and their labels."""
    counts: Counts = {}
    labels = {}
    for value, count in indexed.items():
        key, label = key_and_label(value)
        labels[key] = label
        # While a renamed pack is being indexed again, its key has two labels.
        before = counts.get(key, Count(0))
        counts[key] = Count(before.value + count.value, count.approximate)
    return dict(sorted(counts.items(), key=lambda item: -item[1].value)), labels


def _exact(buckets: Mapping[str, Bucket]) -> Counts:
    return {name: Count(bucket.count) for name, bucket in buckets.items() if bucket.count}
