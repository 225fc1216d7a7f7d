"""Classify the library again from its stored features. Nothing is decoded."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import Q, QuerySet

from classifier.models.model import Model
from soundsearch.labelling import effective_label
from soundsearch.learning.active_model import active_model
from soundsearch.models import Analysis, Prediction, atomic, database, let_others_write, unpacked
from soundsearch.work import publishing
from soundsearch.work.slices import run_slice

BATCH = 500
_FIELDS = ["model", "label", "probability", "kind_probabilities", "event_probabilities"]


def outdated(model: Model) -> QuerySet[Prediction]:
    """Each prediction names its model, which is all that an interrupted run needs to resume."""
    others = Q(model__lt=model.id) | Q(model__gt=model.id)  # Unlike "not equal", this is indexed.
    current = Q(entry__analysis__feature_key=model.features)
    return Prediction.objects.using(database()).filter(others, current)


def batches() -> Iterator[int]:
    """Re-score until nothing is outdated, following any change of model on the way."""
    while ids := list(outdated(active_model()).values_list("pk", flat=True)[:BATCH]):
        rescore(ids)
        let_others_write()
        yield len(ids)


def rescore_in_slices() -> None:
    run_slice(batches(), lambda _count: start())


def start() -> None:
    publishing.send("soundsearch.rescore", [()])


def rescore(entry_ids: Sequence[int]) -> None:
    model = active_model()
    with atomic():
        effective_label.lock(entry_ids)
        stored = Analysis.objects.using(database()).filter(
            pk__in=entry_ids, feature_key=model.features
        )
        features = dict(stored.values_list("pk", "features"))
        if not features:
            return
        guesses = model.predict(np.stack(list(map(unpacked, features.values()))), model.features)
        rows = [
            effective_label.prediction_row(*pair, model.id)
            for pair in zip(features, guesses, strict=True)
        ]
        Prediction.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["entry"], update_fields=_FIELDS
        )
        effective_label.update(list(features))
