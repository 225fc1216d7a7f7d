"""Follow the host's saves and deletes. This is only the fast path: the reconcile is the net."""

from typing import Any

from django.apps import apps
from django.db.models import Model
from django.db.models.signals import m2m_changed, post_delete, post_save

from soundsearch.indexing import refresh_after_commit
from soundsearch.sources import get_source


def connect() -> None:
    try:
        source = get_source()
    except Exception:  # A system check explains what is wrong, which a traceback here would not.
        return
    # Signals name the class that was saved, which may be a proxy or a child of the sound model.
    senders = [m for m in apps.get_models() if issubclass(m, source.model._meta.concrete_model)]  # type: ignore[arg-type]
    for signal in (post_save, post_delete):
        for sender in senders:
            signal.connect(_sound_changed, sender)
    if relation := source.tags_relation():
        through = getattr(relation.remote_field, "through", None)
        if through:
            m2m_changed.connect(_tags_changed, through)
        for signal in (post_save, post_delete):
            signal.connect(_tagging_changed, through or relation.related_model)


def _sound_changed(instance: Model, using: str, **kwargs: Any) -> None:
    refresh_after_commit([instance.pk], using=using)


def _tags_changed(
    instance: Model, action: str, model: type[Model], pk_set: Any, using: str, **kwargs: Any
) -> None:
    if action.startswith("post_"):
        sound_model = get_source().model
        if isinstance(instance, sound_model):
            refresh_after_commit([instance.pk], using=using)
        elif model is sound_model and pk_set:
            refresh_after_commit(list(pk_set), using=using)


def _tagging_changed(instance: Model, using: str, **kwargs: Any) -> None:
    """A row of a custom through-model, which sends no `m2m_changed` when saved directly."""
    sound_model = get_source().model
    for field in instance._meta.concrete_fields:
        if field.related_model is sound_model:
            refresh_after_commit([getattr(instance, field.attname)], using=using)
