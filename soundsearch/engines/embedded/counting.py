"""Count some rows of a table, and their facets. Of many rows, a sample is counted and scaled up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.search.arrays import spans
from classifier.taxonomy import CLASS_NAMES, labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import RARE_CLASS, SAMPLE, Bucket, Buckets, Facet, commonest
from soundsearch.engines.documents import LABEL_CODES
from soundsearch.engines.embedded.columns import distinct, is_among, where
from soundsearch.engines.embedded.table import Table

_GOLDEN = 0.618033988749895
_CODES = {n: np.array([LABEL_CODES[e] for e in labels_in(n)], np.uint8) for n in CLASS_NAMES}


def count(
    table: Table, rows: np.ndarray, facets: Sequence[Facet], group: str | None, *, exact: bool
) -> Buckets:
    is_exact = exact or len(rows) <= 2 * SAMPLE
    samples = {
        each: _Sample(table, rows, each) if is_exact else _sample(table, rows, each)
        for each in {None, group, *(facet.group for facet in facets)}
    }
    found = {
        facet: _classes(samples[facet.group], rows)
        if facet.field == schema.LABEL
        else _values(samples[facet.group], facet)
        for facet in facets
    }
    return Buckets(samples[group].total, samples[None].total.count, found, is_exact)


def entries(table: Table, rows: np.ndarray, limit: int) -> np.ndarray:
    """Of too many entries, it gives some from all over the table."""
    for some in (rows.take(_spread(len(rows), 2 * limit + 2)), rows):
        owners = table["owner"].take(some)
        if len(owners := owners[_is_among_first(owners, 1)]) > limit:
            break
    return table[schema.ENTRY].take(owners.take(_spread(len(owners), limit + 1)))


@dataclass(frozen=True)
class _Sample:
    """It has all the matching rows of each of its recordings or groups."""

    table: Table
    rows: np.ndarray
    group: str | None
    scale: float = 1

    @cached_property
    def owners(self) -> np.ndarray:
        return self.table["owner"].take(self.rows)

    @cached_property
    def total(self) -> Bucket:
        return self.bucket(self.owners)

    def bucket(self, owners: np.ndarray) -> Bucket:
        """For some of its items, given as the rows of their entries."""
        if not len(owners):
            return Bucket(0)
        witness, groups = int(self.table[schema.ENTRY][owners[0]]), 0
        if self.group:
            keywords = self.table.keywords[self.group]
            codes = keywords.first_of(owners)
            groups = len(distinct(keywords.strings.size, *where(codes >= 0, codes)))
            [owners] = where(codes < 0, owners)
        listed = groups + np.count_nonzero(_is_among_first(owners, schema.RESULTS_A_RECORDING))
        return Bucket(round(self.scale * int(listed)), witness)


def _sample(table: Table, rows: np.ndarray, group: str | None) -> _Sample:
    """A recording is in the sample if its first match is drawn, and so is a share of the groups."""
    owner, scale = table["owner"], len(rows) / SAMPLE
    places = _spread(len(rows), SAMPLE)
    owners = owner.take(rows.take(places))
    is_first = (places == 0) | (owners != owner.take(rows.take(places - 1)))
    places, owners = where(is_first, places, owners)
    drawn = rows.take(spans(places, rows.searchsorted(table["end_item"].take(owners))))
    if group:
        keywords = table.keywords[group]
        codes = keywords.first_of(owner.take(rows))
        groups = distinct(keywords.strings.size + 1, codes + 1)
        if len(groups) < RARE_CLASS * scale:  # A sample would have too few of them.
            return _Sample(table, rows, group)
        is_drawn = np.zeros(keywords.strings.size + 1, bool)
        is_drawn[groups.take(_spread(len(groups), round(len(groups) / scale)))] = True
        is_drawn[0] = False
        alone = drawn[keywords.first_of(owner.take(drawn)) < 0]
        drawn = np.sort(np.concatenate([alone, *where(is_drawn.take(codes + 1), rows)]))
    return _Sample(table, drawn, group, scale)


def _classes(sample: _Sample, rows: np.ndarray) -> dict[str, Bucket]:
    table, found = sample.table, {}
    labels, every = table[schema.LABEL].take(sample.rows), table[schema.LABEL].take(rows)
    for name, codes in _CODES.items():
        [owners] = where(is_among(labels, codes), sample.owners)
        if len(owners) < RARE_CLASS and sample.scale > 1:
            found[name] = _Sample(table, rows[is_among(every, codes)], sample.group).total
        else:
            found[name] = sample.bucket(owners)
    return {name: bucket for name, bucket in found.items() if bucket.count}


def _values(sample: _Sample, facet: Facet) -> dict[str, Bucket]:
    keywords, owners = sample.table.keywords[facet.field], sample.owners
    if facet.field not in schema.OF_ITEMS:  # A recording shares all other fields with its moments.
        owners = owners[_is_among_first(owners, schema.RESULTS_A_RECORDING)]
    codes, places = keywords.values_of(sample.rows if facet.field in schema.OF_ITEMS else owners)
    if facet.start:
        codes, places = where(
            np.isin(codes, keywords.strings.codes_from(facet.start)), codes, places
        )
    # With groups, the values with the most rows need not have the most results.
    size = facet.size * (2 if facet.group else 1)
    values, counts = np.unique(codes, return_counts=True)
    is_common = counts >= (np.partition(counts, -size)[-size] if len(counts) > size else 0)
    values, counts = where(is_common, values, counts)
    names = map(keywords.strings.string, values.tolist())
    ranks = sorted(zip((-counts).tolist(), names, values.tolist(), strict=True))[:size]
    codes, places = where(np.isin(codes, [code for *_, code in ranks]), codes, places)
    order = codes.argsort(kind="stable")
    codes, owners = codes.take(order), owners.take(places.take(order))
    bounds = codes.searchsorted([(code, code + 1) for *_, code in ranks]).tolist()
    found = {
        name: sample.bucket(owners[a:b]) for (_, name, _), (a, b) in zip(ranks, bounds, strict=True)
    }
    return commonest(found, facet.size)


def _spread(length: int, count: int) -> np.ndarray:
    """Evenly spaced places, each moved a little so that they follow no rhythm in the rows."""
    if count >= length:
        return np.arange(length)
    steps = np.arange(count)
    step = length / count
    return (steps * step).astype(int) + (steps * _GOLDEN % 1 * int(step)).astype(int)


def _is_among_first(owners: np.ndarray, count: int) -> np.ndarray:
    """Whether each item is among the first few of its entry. An entry's items are neighbours."""
    is_first = np.ones(len(owners), bool)
    is_first[count:] = owners[count:] != owners[:-count]
    return is_first
