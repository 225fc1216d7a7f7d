"""Classify the library again from its stored features. Nothing is decoded."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from django.db.models import Q, QuerySet

from soundsearch.labelling import effective_label
from soundsearch.learning.active_model import active_model, light_model
from soundsearch.learning.moment_rescoring import rescore_moments
from soundsearch.learning.stored_features import features_of, has_features
from soundsearch.models import (
    Prediction,
    atomic,
    changes,
    database,
    let_others_write,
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
        rescore_moments(entry_ids, models[0])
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
