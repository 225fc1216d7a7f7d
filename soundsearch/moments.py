"""Store the moments of a recording."""

from collections import Counter
from collections.abc import Sequence

from classifier.segmentation import moments as found
from classifier.similarity import load_space
from soundsearch.backends.vectors import vector_index
from soundsearch.models import Moment, Vector, packed

LONG_SECONDS = 20
"""A recording at least this long is segmented, and a moment this long is left out of search."""
LOWEST_THRESHOLD = 0.2
"""Moments are stored down to here, for the timeline's threshold control."""


def replace_moments(entry_id: int, moments: Sequence[found.Moment]) -> None:
    Moment.objects.filter(entry=entry_id).delete()
    rows = [
        Moment(
            entry_id=entry_id,
            start=moment.start,
            end=moment.end,
            duration=round(moment.duration, 3),
            label=moment.event,
            probability=moment.probability,
            peaks=moment.peaks,
        )
        for moment in moments
    ]
    rank(rows)
    Moment.objects.bulk_create(rows, batch_size=500)
    space = load_space()
    vectors = [
        Vector(moment=row, space=space.id, data=packed(space.embed(moment.features)))
        for row, moment in zip(rows, moments, strict=True)
        if moment.features is not None and row.rank is not None
    ]
    vector_index().stored(Vector.objects.bulk_create(vectors, batch_size=500))


def rank(moments: Sequence[Moment]) -> None:
    """Set each moment's place among its recording's moments of the same event."""
    seen: Counter[str] = Counter()
    for moment in sorted(moments, key=lambda moment: (-moment.probability, moment.start)):
        moment.rank = None
        if moment.label and moment.duration < LONG_SECONDS:
            seen[moment.label] += 1
            moment.rank = seen[moment.label]
