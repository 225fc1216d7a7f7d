"""Follow the host's saves and deletes, without asking its storage anything.

The reconcile finds whatever these hooks miss.
"""

from datetime import datetime
from functools import partial
from typing import Any

from django.apps import apps
from django.db.models import BigIntegerField, Model, QuerySet, Subquery
from django.db.models.functions import Cast, Coalesce, Floor
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.utils import timezone

from soundsearch.indexing import cluster_updates, sync
from soundsearch.indexing.snapshots import row_version
from soundsearch.indexing.sync import follow_host
from soundsearch.models import Entry, atomic, changes
from soundsearch.sources import GETTERS, SoundSource, get_source
from soundsearch.work import publishing


def connect() -> None:
    try:
        source = get_source()
    except Exception:  # A system check explains what is wrong, which a traceback here would not.
        return
    # Signals name the class that was saved, which may be a proxy or a child of the sound model.
    senders = [m for m in apps.get_models() if issubclass(m, source.model._meta.concrete_model)]  # type: ignore[arg-type]
    for sender in senders:
        post_save.connect(_sound_saved, sender)
        post_delete.connect(_sound_deleted, sender)
    post_save.connect(_entry_loaded, Entry)
    changes.recorded.connect(cluster_updates.on_change)
    if relation := source.tags_relation():
        through = getattr(relation.remote_field, "through", None)
        if through:
            m2m_changed.connect(_tags_changed, through)
        for signal in (post_save, post_delete):
            signal.connect(_tagging_changed, through or relation.related_model)


def _sound_saved(
    instance: Model, created: bool, raw: bool, update_fields: Any, using: str, **kwargs: Any
) -> None:
    if created and not raw:
        follow_host(partial(_follow_creation, instance.pk, timezone.now()), using)
    else:
        follow_host(partial(_follow_save, instance.pk, update_fields), using)


def _follow_creation(key: Any, created_at: datetime) -> None:
    # An entry that was analysed earlier is that of a deleted sound, whose key has been reused.
    older = Entry.objects.filter(sound=key, finished_at__lt=created_at)
    sync.forget(list(older.values_list("pk", flat=True)))
    sync.refresh([key])


def _follow_save(key: Any, fields: frozenset[str] | None) -> None:
    """Costs one query if nothing that is indexed has changed, and two for a download count."""
    source, entry = get_source(), Entry.objects.filter(sound=key)
    sound = source.loaded().prefetch_related(None).filter(pk=key)
    if (counter := source.downloads_column()) and fields == frozenset([counter]):
        _follow_count(entry, sound.values(counter))
        return
    found = sound.annotate(
        soundsearch_version=Subquery(entry.values("row_version")),
        soundsearch_downloads=Subquery(entry.values("downloads")),
    ).first()
    if found is None or found.soundsearch_version is None:
        sync.refresh([key])
        return
    # A count in a column of its own is logged when it is saved alone, and else by the reconcile.
    is_counted = not counter and found.soundsearch_downloads != source.downloads(found)
    if is_counted or found.soundsearch_version != row_version(found, source):
        sync.refresh([key])
    if _may_change_audio(fields, source):
        publishing.send("soundsearch.check_audio", [(str(key),)], urgent=False)


def _follow_count(entry: QuerySet[Entry], count: QuerySet[Any, Any]) -> None:
    with atomic():
        # A download must not wait for whatever holds the entry. The next one catches up.
        free = Entry.objects.filter(pk__in=entry.select_for_update(skip_locked=True).values("pk"))
        if free.update(downloads=Coalesce(Cast(Floor(Subquery(count)), BigIntegerField()), 0)):
            changes.record([Subquery(entry.values("pk"))], is_count=True)


def _may_change_audio(fields: frozenset[str] | None, source: SoundSource) -> bool:
    """A file may be saved over under its old name, which only the storage can tell."""
    if fields is None or source.options.AUDIO_FIELD in fields:
        return True
    others = {getattr(source.options, f"{getter.upper()}_FIELD") for getter in GETTERS}
    return source.overrides("audio_path", "open_audio", "audio_version") and not fields <= others


def _sound_deleted(instance: Model, using: str, **kwargs: Any) -> None:
    follow_host(partial(_follow_deletion, instance.pk), using)


def _follow_deletion(key: Any) -> None:
    sync.forget(list(Entry.objects.filter(sound=key).values_list("pk", flat=True)))
    # The same transaction may have made a new sound with this key.
    sync.refresh([key])


def _entry_loaded(instance: Entry, raw: bool, using: str, **kwargs: Any) -> None:
    """`loaddata` brings the app's rows without logging a change."""
    if raw:
        Entry.objects.filter(pk=instance.pk).update(text_version="loaded")
        _refresh_after_commit([instance.sound_id], using)


def _refresh_after_commit(keys: list[Any], using: str) -> None:
    follow_host(partial(sync.refresh, keys), using)


def _tags_changed(
    instance: Model, action: str, model: type[Model], pk_set: Any, using: str, **kwargs: Any
) -> None:
    if action.startswith("post_"):
        sound_model = get_source().model
        if isinstance(instance, sound_model):
            _refresh_after_commit([instance.pk], using)
        elif model is sound_model and pk_set:
            _refresh_after_commit(list(pk_set), using)


def _tagging_changed(instance: Model, using: str, **kwargs: Any) -> None:
    """A row of a custom through-model, which sends no `m2m_changed` when saved directly."""
    sound_model = get_source().model
    for field in instance._meta.concrete_fields:
        if field.related_model is sound_model:
            _refresh_after_commit([getattr(instance, field.attname)], using)
