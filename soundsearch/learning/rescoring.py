"""Classify the library again from its stored features. Nothing is decoded."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from django.db.models import Q, QuerySet

from classifier.models.model import Model
from classifier.taxonomy import GAVER_EVENTS, LABELS
from soundsearch.labelling import effective_label
from soundsearch.labelling.moments import NO_PARENT, apply_corrections
from soundsearch.learning.active_model import active_model, light_model
from soundsearch.learning.stored_features import features_of, has_features
from soundsearch.models import (
    HALVES,
    Analysis,
    Moment,
    Prediction,
    atomic,
    changes,
    database,
    let_others_write,
    unpacked,
)
from soundsearch.work import publishing
from soundsearch.work.slices import run_slice

BATCH, _BATCH_SECONDS = 500, 20_000
_FIELDS = ["model", "label", "probability", "kind_probabilities", "event_probabilities"]


def outdated() -> QuerySet[Prediction]:
    """Each prediction names its model, which is all that an interrupted run needs to resume."""
    active, light = active_model(), light_model()
    # Unlike "not equal", this is indexed.
    others = Prediction.objects.using(database()).filter(
        Q(model__lt=active.id) | Q(model__gt=active.id)
    )
    for_active, for_light = (has_features(m.features, "entry__analysis__") for m in (active, light))
    return others.filter(for_active | (for_light & ~Q(model=light.id)))


def batches() -> Iterator[int]:
    """Re-score until nothing is outdated, following any change of model on the way."""
    while lengths := dict(outdated().values_list("pk", "entry__duration")[:BATCH]):
        # A long recording has many moments, and the transaction must stay short.
        seconds = accumulate(length or 0 for length in lengths.values())
        ids = [pk for pk, so_far in zip(lengths, seconds, strict=True) if so_far <= _BATCH_SECONDS]
        ids = ids or list(lengths)[:1]
        rescore(ids)
        let_others_write()
        yield len(ids)


def rescore_in_slices() -> None:
    run_slice(batches(), lambda _count: start())


def start() -> None:
    publishing.send("soundsearch.rescore", [()])


def rescore(entry_ids: Sequence[int]) -> None:
    models, left = (active_model(), light_model()), set(entry_ids)
    with atomic():
        effective_label.lock(entry_ids)
        rows = []
        for model in models:
            if features := features_of(list(left), model.features):
                guesses = model.predict(np.stack(list(features.values())), model.features)
                pairs = zip(features, guesses, strict=True)
                rows += [effective_label.prediction_row(*pair, model.id) for pair in pairs]
                left -= features.keys()
        Prediction.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["entry"], update_fields=_FIELDS
        )
        effective_label.update([row.pk for row in rows], log=False)
        changes.record(row.pk for row in rows)  # An export has even a corrected sound's guesses.
        _rescore_moments(entry_ids, models[0])


def _rescore_moments(entry_ids: Sequence[int], model: Model) -> None:
    """Their times stay. One that now sounds like no event keeps its likeliest, at a low chance."""
    analyses = Analysis.objects.using(database()).filter(
        pk__in=entry_ids, encoder_key=model.features
    )
    is_event = np.isin(LABELS, GAVER_EVENTS)
    for pk in list(analyses.exclude(segmentation="").values_list("pk", flat=True)):
        data = analyses.values_list("moment_features", flat=True).get(pk=pk)
        if not len(features := unpacked(data, HALVES).reshape(-1, model.kind.width)):
            continue
        chances = model.label_probabilities(features)
        rows = Moment.objects.using(database()).filter(entry=pk, feature_row__isnull=False)
        moments = list(rows.only("feature_row", "within"))
        for moment in moments:
            own = chances[moment.feature_row] * (1 if moment.within == NO_PARENT else is_event)
            moment.predicted = LABELS[own.argmax()]
            moment.probability = effective_label.below_certainty(float(own.max()))
            moment.predicted_probability = moment.probability
        changed = ["predicted", "probability", "predicted_probability"]
        Moment.objects.bulk_update(moments, changed, batch_size=200)
        apply_corrections(pk)
