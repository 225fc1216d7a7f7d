"""Store the moments of a recording, and lay its corrections over them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.encoder.folders import Encoder
from classifier.encoder.space import space_of
from classifier.models.similarity import load_space
from classifier.search.scoring import MOMENT_ALLOWANCE
from classifier.segmentation import moments as found
from classifier.segmentation.moments import LONG_SECONDS
from soundsearch.engines import pgvector
from soundsearch.labelling.effective_label import below_certainty
from soundsearch.models import (
    HALVES,
    Analysis,
    Correction,
    Membership,
    Moment,
    Vector,
    changes,
    database,
    packed,
)
from soundsearch.models.analysis import packed_embeddings

LOWEST_THRESHOLD = 0.2
"""Moments are stored down to here, for the timeline's threshold control."""

NO_PARENT = 1e9
"""The `within` of an excerpt that is part of no moment."""
# Many ticks that one window heard sound the same to search.
_SEARCHED_A_WINDOW = 3


def replace_moments(
    entry_id: int, moments: Sequence[found.Moment], encoder: Encoder | None = None
) -> None:
    removed, _ = Moment.objects.filter(entry=entry_id).delete()
    # Moments that one window heard share one array.
    arrays = {id(m.features): m.features for m in moments if m.features is not None}
    numbers = {key: number for number, key in enumerate(arrays)}
    rows = [
        _row(
            entry_id,
            moment,
            moment.event,
            below_certainty(moment.probability),
            predicted=moment.event,
            predicted_probability=below_certainty(moment.probability),
            peaks=moment.peaks,
            within=moment.within and min(moment.within, NO_PARENT),
            feature_row=numbers.get(id(moment.features)),
        )
        for moment in moments
    ]
    _rank(rows)
    Moment.objects.bulk_create(rows, batch_size=500)
    if arrays:
        _store_features(entry_id, rows, np.stack(list(arrays.values())), encoder)
    if _corrections(entry_id):
        apply_corrections(entry_id)
    elif rows or removed:
        changes.record([entry_id])


def _store_features(
    entry_id: int, rows: Sequence[Moment], features: np.ndarray, encoder: Encoder | None
) -> None:
    timbre = load_space().embed(features)
    columns: list[dict[str, Any]] = [{}] * len(features)
    if encoder:
        encoded = features[:, len(load_space().scaling.mean) :]
        Analysis.objects.filter(pk=entry_id).update(moment_features=packed(encoded, HALVES))
        space = space_of(encoder)
        plain = space.embed(encoded)
        stored = packed_embeddings(Embeddings(plain.vectors, plain.hubness - MOMENT_ALLOWANCE))
        columns = [{"embedding_space": space.id, "embedding": data} for data in stored]
    vectors = [
        Vector(moment=row, space=load_space().id, data=packed(timbre[n]), **columns[n])
        for row in rows
        if (n := row.feature_row) is not None and row.rank is not None
    ]
    pgvector.stored(Vector.objects.bulk_create(vectors, batch_size=500))


def apply_corrections(entry_id: int) -> None:
    """Each correction gets a row of its own, and hides the predicted moments that it stands for.

    Corrections know only their time range, which is how they outlive a new segmentation.
    """
    corrections = _corrections(entry_id)
    rows = Moment.objects.using(database()).filter(entry=entry_id)
    rows.exclude(revision__in=[0, *(correction.pk for correction in corrections)]).delete()
    moments = list(rows.defer("peaks"))
    before = {moment.pk: (moment.label, moment.probability, moment.rank) for moment in moments}
    predicted = [m for m in moments if not m.revision and m.within is None]
    for moment in predicted:
        is_hidden = any(_stands_for(correction, moment) for correction in corrections)
        moment.label = "" if is_hidden else moment.predicted
    for excerpt in (moment for moment in moments if moment.within is not None):
        # The shortest correction around it says most about it.
        around = min((c for c in corrections if covers(c, excerpt)), key=_length, default=None)
        excerpt.label = around.label if around else excerpt.predicted
        excerpt.probability = 1 if around else excerpt.predicted_probability or 0
    shown = {moment.revision for moment in moments}
    moments += [_corrected(entry_id, c, predicted) for c in corrections if c.pk not in shown]
    _rank(moments)
    changed = [m for m in moments if before.get(m.pk) != (m.label, m.probability, m.rank)]
    Moment.objects.bulk_update(changed, ["label", "probability", "rank"], batch_size=200)
    changes.record([entry_id])


def overlap(first: Any, second: Any) -> float:
    return max(min(first.end, second.end) - max(first.start, second.start), 0)


def covers(first: Any, second: Any) -> bool:
    """Whether at least half of the second time range lies in the first."""
    return overlap(first, second) >= (second.end - second.start) / 2


def _length(span: Any) -> float:
    return span.end - span.start


def _stands_for(correction: Correction, moment: Moment) -> bool:
    same_mistake = moment.predicted == correction.previous and covers(moment, correction)
    is_comparable = _length(moment) <= 4 * _length(correction)
    return covers(correction, moment) or (same_mistake and is_comparable)


def _corrections(entry_id: int) -> list[Correction]:
    in_force = Correction.objects.using(database()).filter(
        entry=entry_id, active=True, is_category=False
    )
    return list(in_force.exclude(start=None))


def _corrected(entry_id: int, correction: Correction, predicted: Sequence[Moment]) -> Moment:
    """A correction's row, with the waveform, vector, category and classes of its nearest moment."""
    row = _row(entry_id, correction, correction.label, 1, revision=correction.pk)
    twin = max(predicted, key=partial(overlap, correction), default=None)
    twin = twin if twin and covers(twin, correction) else None
    row.peaks, row.category = (twin.peaks, twin.category) if twin else (b"", "")
    row.save()
    if twin and (vector := Vector.objects.using(database()).filter(moment=twin).first()):
        vector.pk, vector.moment = None, row
        vector.save(force_insert=True)
        pgvector.stored([vector])
        classes = Membership.objects.using(database()).filter(moment=twin)
        Membership.objects.bulk_create(
            Membership(site_class_id=pk, entry_id=entry_id, moment=row)
            for pk in classes.values_list("site_class", flat=True)
        )
    return row


def _row(entry_id: int, span: Any, label: str, probability: float, **more: Any) -> Moment:
    times = {"start": span.start, "end": span.end, "duration": round(span.end - span.start, 3)}
    return Moment(entry_id=entry_id, label=label, probability=probability, **times, **more)


def _rank(moments: Sequence[Moment]) -> None:
    """Set each moment's place among its recording's moments of the same event."""
    seen: Counter[str] = Counter()
    shared: Counter[int | None] = Counter()
    for moment in sorted(moments, key=lambda moment: (-moment.probability, moment.start)):
        moment.rank = None
        if moment.label and moment.duration < LONG_SECONDS:
            shared[moment.feature_row] += 1
            if moment.feature_row is None or shared[moment.feature_row] <= _SEARCHED_A_WINDOW:
                seen[moment.label] += 1
                moment.rank = seen[moment.label]
