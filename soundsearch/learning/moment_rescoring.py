"""Give stored moments the labels of another model. Their times stay.

The segmentation also weighed the background and the neighbouring windows, which are not stored.
So its result is kept, and moved only by how much the two models differ on the moment's features.
"""

from collections.abc import Sequence

import numpy as np

from classifier.models.model import Model
from classifier.taxonomy import GAVER_EVENTS, LABELS
from soundsearch.labelling.effective_label import below_certainty
from soundsearch.labelling.moments import NO_PARENT, apply_corrections
from soundsearch.learning.active_model import model_with_id
from soundsearch.models import HALVES, Analysis, Moment, database, unpacked

_IS_EVENT = np.isin(LABELS, GAVER_EVENTS)
_FLOOR = 1e-3
_CHANGED = ("predicted", "probability", "predicted_probability")
_KEPT = ("original_label", "original_probability")


def rescore_moments(entry_ids: Sequence[int], model: Model) -> None:
    """Call before the recordings' own predictions change, which name the former model."""
    analyses = Analysis.objects.using(database()).filter(pk__in=entry_ids).exclude(segmentation="")
    columns = ("pk", "encoder_key", "moments_model", "entry__prediction__model")
    embedded = list(analyses.exclude(encoder_key="").values_list(*columns))
    for pk, key, original_id, former_id in embedded:
        own = analyses.filter(pk=pk)
        if not original_id:
            own.update(moments_model=(original_id := former_id or ""))
        rows = Moment.objects.using(database()).filter(entry=pk, feature_row__isnull=False)
        if not (moments := list(rows.defer("peaks"))):
            continue
        for moment in (moment for moment in moments if not moment.original_label):
            moment.original_label = moment.predicted
            moment.original_probability = moment.predicted_probability
        results = [(m.original_label, m.original_probability or 0) for m in moments]
        if model.features == key and model.id != original_id:
            data = own.values_list("moment_features", flat=True).get()
            features = unpacked(data, HALVES).reshape(-1, model.kind.width)
            results = _moved(moments, features, model_with_id(original_id, key), model)
        for moment, (label, probability) in zip(moments, results, strict=True):
            moment.predicted = label
            moment.probability = moment.predicted_probability = below_certainty(probability)
        Moment.objects.bulk_update(moments, [*_CHANGED, *_KEPT], batch_size=200)
        apply_corrections(pk)


def _moved(
    moments: list[Moment], features: np.ndarray, original: Model | None, model: Model
) -> list[tuple[str, float]]:
    """A moment that now sounds like no event keeps its likeliest one, at a low probability."""
    rows = np.array([moment.feature_row for moment in moments])
    chances = model.label_probabilities(features)[rows]
    if original:
        before = original.label_probabilities(features)[rows] + _FLOOR
        priors = _priors(moments, before)
        chances = priors * (chances + _FLOOR) / before
        # What the priors leave over is the background's, which no model changes.
        chances /= (1 + (chances - priors).sum(axis=1))[:, None]
    chances *= _IS_EVENT | np.array([[moment.within == NO_PARENT] for moment in moments])
    return [(LABELS[row.argmax()], float(row.max())) for row in chances]


def _priors(moments: list[Moment], before: np.ndarray) -> np.ndarray:
    """Each moment's own probability for its label, and the rest shared as its model shared it."""
    own = np.array([[moment.original_probability or 0] for moment in moments])
    is_own = np.array([[moment.original_label] for moment in moments]) == np.array(LABELS)
    others = np.where(is_own, 0, before)
    shares = (1 - own) * others / others.sum(axis=1, keepdims=True)
    # The label must stay the likeliest for as long as the models agree.
    return np.where(is_own, own, np.minimum(shares, 0.9 * own))
