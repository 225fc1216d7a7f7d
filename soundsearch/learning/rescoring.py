"""Classify the library again from its stored features. Nothing is decoded."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import Q, QuerySet

from classifier.model import Model
from soundsearch import verdicts
from soundsearch.classifiers import active_model
from soundsearch.models import Analysis, Prediction, atomic, database, let_others_write, unpacked
from soundsearch.work import dispatch

BATCH = 500
_SLICE_SECONDS = 2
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
    deadline = time.monotonic() + _SLICE_SECONDS
    if any(time.monotonic() > deadline for _ in batches()):
        start()


def start() -> None:
    dispatch.send("soundsearch.rescore", [()])


def rescore(entry_ids: Sequence[int]) -> None:
    model = active_model()
    with atomic():
        verdicts.lock(entry_ids)
        stored = Analysis.objects.using(database()).filter(
            pk__in=entry_ids, feature_key=model.features
        )
        features = dict(stored.values_list("pk", "features"))
        if not features:
            return
        guesses = model.predict(np.stack(list(map(unpacked, features.values()))), model.features)
        rows = [
            verdicts.prediction_row(*pair, model.id) for pair in zip(features, guesses, strict=True)
        ]
        Prediction.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["entry"], update_fields=_FIELDS
        )
        verdicts.settle(list(features))
