"""Read the features that a model takes, whichever of a sound's two kinds they are."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Q

from classifier.encoder.folders import is_encoder_key
from soundsearch.models import HALVES, Analysis, database, unpacked


def has_features(key: str, path: str = "") -> Q:
    """For analyses, or for another model by its `path` to one."""
    return Q(**{f"{path}{'encoder_key' if is_encoder_key(key) else 'feature_key'}": key})


def features_of(entry_ids: Sequence[int], key: str) -> dict[int, np.ndarray]:
    """By entry id, for those that have these features."""
    rows = Analysis.objects.using(database()).filter(has_features(key), pk__in=entry_ids)
    if is_encoder_key(key):
        return {
            pk: unpacked(data, HALVES) for pk, data in rows.values_list("pk", "encoder_features")
        }
    return {pk: unpacked(data) for pk, data in rows.values_list("pk", "features")}
