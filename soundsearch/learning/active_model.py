"""Which model classifies the site's sounds."""

from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from classifier.models.model import Model, load_model
from soundsearch.conf import options
from soundsearch.models import TrainedModel, database


def base_model() -> Model:
    """The shipped model, or the one that `SOUNDSEARCH["MODEL"]` names."""
    return load_model(Path(options().MODEL))


def activations() -> QuerySet[TrainedModel]:
    """The site's activated models for the current features, the active one first."""
    models = TrainedModel.objects.using(database()).filter(feature_key=base_model().features)
    return models.exclude(activated_at=None).order_by("-activated_at").defer("data", "trained_on")


def active_model() -> Model:
    fingerprint = activations().values_list("fingerprint", flat=True).first()
    return _stored_model(fingerprint) if fingerprint else base_model()


@lru_cache(maxsize=1)
def _stored_model(fingerprint: str) -> Model:
    stored = TrainedModel.objects.using(database()).filter(fingerprint=fingerprint)
    return Model.from_bytes(bytes(stored.values_list("data", flat=True)[0]))
