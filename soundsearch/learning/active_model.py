"""Which models classify the site's sounds."""

from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from classifier.encoder.folders import is_encoder_key
from classifier.models.model import Model, load_model, shipped_folder
from soundsearch.conf import options
from soundsearch.models import TrainedModel, database
from soundsearch.models.encoder import identity


def base_folder() -> Path:
    """Of `SOUNDSEARCH["MODEL"]`, or else of the shipped model that fits the site's encoder."""
    return Path(options().MODEL or shipped_folder(identity().key))


def base_model() -> Model:
    return load_model(base_folder())


def activations() -> QuerySet[TrainedModel]:
    """The site's activated models for the current features, the active one first.

    One that was trained on the shipped light model counts beside an encoder too, until the site
    has retrained.
    """
    keys = {base_model().features, *([] if options().MODEL else [load_model().features])}
    return _activated(keys)


def active_model() -> Model:
    return _first(activations()) or base_model()


def light_model() -> Model:
    """The model for a sound that the encoder has not heard."""
    if not is_encoder_key((active := active_model()).features):
        return active
    return _first(_activated({load_model().features})) or load_model()


def model_for(encoder_key: str) -> Model:
    """The model for a sound that this encoder has heard, or none has."""
    active = active_model()
    is_usable = active.features == encoder_key or not is_encoder_key(active.features)
    return active if is_usable else light_model()


def model_with_id(model_id: str, features: str) -> Model | None:
    """The base model or one of the site's, if it is still there and takes these features."""
    if (base := base_model()).id == model_id:
        return base if base.features == features else None
    own = TrainedModel.objects.using(database()).filter(fingerprint=model_id, feature_key=features)
    return _first(own)


def _activated(feature_keys: set[str]) -> QuerySet[TrainedModel]:
    models = TrainedModel.objects.using(database()).filter(feature_key__in=feature_keys)
    return models.exclude(activated_at=None).order_by("-activated_at").defer("data", "trained_on")


def _first(models: QuerySet[TrainedModel]) -> Model | None:
    fingerprint = models.values_list("fingerprint", flat=True).first()
    return _stored_model(fingerprint) if fingerprint else None


@lru_cache(maxsize=2)
def _stored_model(fingerprint: str) -> Model:
    stored = TrainedModel.objects.using(database()).filter(fingerprint=fingerprint)
    return Model.from_bytes(bytes(stored.values_list("data", flat=True)[0]))
