"""Store the moments of a recording, and lay its corrections over them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from classifier.models.similarity import load_space
from classifier.segmentation import moments as found
from soundsearch.engines import pgvector
from soundsearch.labelling.effective_label import below_certainty
from soundsearch.models import Correction, Moment, Vector, changes, database, packed

LONG_SECONDS = 20
"""A recording at least this long is segmented, and a moment this long is left out of search."""
LOWEST_THRESHOLD = 0.2
"""Moments are stored down to here, for the timeline's threshold control."""


def replace_moments(entry_id: int, moments: Sequence[found.Moment]) -> None:
    removed, _ = Moment.objects.filter(entry=entry_id).delete()
    rows = [
        _row(entry_id, m, m.event, below_certainty(m.probability), predicted=m.event, peaks=m.peaks)
        for m in moments
    ]
    _rank(rows)
    Moment.objects.bulk_create(rows, batch_size=500)
    space = load_space()
    vectors = [
        Vector(moment=row, space=space.id, data=packed(space.embed(moment.features)))
        for row, moment in zip(rows, moments, strict=True)
        if moment.features is not None and row.rank is not None
    ]
    pgvector.stored(Vector.objects.bulk_create(vectors, batch_size=500))
    if _corrections(entry_id):
        apply_corrections(entry_id)
    elif rows or removed:
        changes.record([entry_id])


def apply_corrections(entry_id: int) -> None:
    """Each correction gets a row of its own, and hides the predicted moments that it stands for.

    Corrections know only their time range, which is how they outlive a new segmentation.
    """
    corrections = _corrections(entry_id)
    rows = Moment.objects.using(database()).filter(entry=entry_id)
    rows.exclude(revision__in=[0, *(correction.pk for correction in corrections)]).delete()
    moments = list(rows.defer("peaks"))
    before = {moment.pk: (moment.label, moment.rank) for moment in moments}
    predicted = [moment for moment in moments if not moment.revision]
    for moment in predicted:
        is_hidden = any(_stands_for(correction, moment) for correction in corrections)
        moment.label = "" if is_hidden else moment.predicted
    shown = {moment.revision for moment in moments}
    moments += [_corrected(entry_id, c, predicted) for c in corrections if c.pk not in shown]
    _rank(moments)
    changed = [moment for moment in moments if before.get(moment.pk) != (moment.label, moment.rank)]
    Moment.objects.bulk_update(changed, ["label", "rank"], batch_size=200)
    changes.record([entry_id])


def overlap(first: Any, second: Any) -> float:
    return max(min(first.end, second.end) - max(first.start, second.start), 0)


def covers(first: Any, second: Any) -> bool:
    """Whether at least half of the second time range lies in the first."""
    return overlap(first, second) >= (second.end - second.start) / 2


def _stands_for(correction: Correction, moment: Moment) -> bool:
    same_mistake = moment.predicted == correction.previous and covers(moment, correction)
    is_comparable = moment.end - moment.start <= 4 * (correction.end - correction.start)  # type: ignore[operator]
    return covers(correction, moment) or (same_mistake and is_comparable)


def _corrections(entry_id: int) -> list[Correction]:
    in_force = Correction.objects.using(database()).filter(entry=entry_id, active=True)
    return list(in_force.exclude(start=None))


def _corrected(entry_id: int, correction: Correction, predicted: Sequence[Moment]) -> Moment:
    """A correction's row, with the waveform and vector of the moment that it overlaps most."""
    row = _row(entry_id, correction, correction.label, 1, revision=correction.pk)
    twin = max(predicted, key=partial(overlap, correction), default=None)
    twin = twin if twin and covers(twin, correction) else None
    row.peaks = twin.peaks if twin else b""
    row.save()
    if twin and (vector := Vector.objects.using(database()).filter(moment=twin).first()):
        copy = Vector.objects.create(moment=row, space=vector.space, data=vector.data)
        pgvector.stored([copy])
    return row


def _row(entry_id: int, span: Any, label: str, probability: float, **more: Any) -> Moment:
    times = {"start": span.start, "end": span.end, "duration": round(span.end - span.start, 3)}
    return Moment(entry_id=entry_id, label=label, probability=probability, **times, **more)


def _rank(moments: Sequence[Moment]) -> None:
    """Set each moment's place among its recording's moments of the same event."""
    seen: Counter[str] = Counter()
    for moment in sorted(moments, key=lambda moment: (-moment.probability, moment.start)):
        moment.rank = None
        if moment.label and moment.duration < LONG_SECONDS:
            seen[moment.label] += 1
            moment.rank = seen[moment.label]
