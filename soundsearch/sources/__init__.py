"""The adapter between the app and the host's sound model, which it never changes."""

import copy
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import IO, Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.core.exceptions import FieldDoesNotExist, ImproperlyConfigured
from django.core.files.storage import FileSystemStorage, Storage
from django.db.models import Manager, Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.module_loading import import_string

from soundsearch.conf import options, sound_model_label
from soundsearch.sources import fields, odd_values

GETTERS = ("title", "tags", "description", "duration", "downloads")
LOADED_TAGS = "_soundsearch_tags"
_MAX_FILE_BYTES_IN_MEMORY = 8_000_000


class SoundSource:
    """Reads the fields named in `SOUNDSEARCH`. Subclass it, and override what differs."""

    def __init__(self) -> None:
        self.model: type[Model] = apps.get_model(sound_model_label())
        self.options = options()

    def visible(self, request: HttpRequest) -> QuerySet[Any]:
        """The sounds that this viewer may see. It limits every result and every count."""
        rule, sounds = self.options.VISIBLE, self.model._default_manager.all()
        if rule is None:
            raise ImproperlyConfigured('Say who may see which sounds in SOUNDSEARCH["VISIBLE"].')
        if isinstance(rule, Mapping):
            return sounds.filter(**rule)
        return sounds.filter(rule) if isinstance(rule, Q) else sounds

    def can_moderate(self, request: HttpRequest) -> bool:
        """Whether this user may relabel and retrain, in the admin and in the API."""
        return bool(request.user.has_perm("soundsearch.relabel"))

    def reviewable(self, request: HttpRequest) -> QuerySet[Any]:
        """What a moderator sees: every sound if the host's admin shows them, else the visible."""
        meta = self.model._meta
        names = (f"{meta.app_label}.{verb}_{meta.model_name}" for verb in ("view", "change"))
        sees_all = any(map(request.user.has_perm, names))
        return self.model._base_manager.all() if sees_all else self.visible(request)

    def sounds(self) -> QuerySet[Any]:
        """Every sound to index, visible or not, with whatever the getters below need preloaded."""
        sounds = self.model._base_manager.all()
        return sounds.prefetch_related(self.options.TAGS_FIELD) if self.tags_relation() else sounds

    def title(self, sound: Any) -> str:
        return str(_read(sound, self.options.TITLE_FIELD) or "")

    def description(self, sound: Any) -> str:
        return str(_read(sound, self.options.DESCRIPTION_FIELD) or "")

    def tags(self, sound: Any) -> list[str]:
        """From a relation (django-taggit too), a list, or text split at commas or else spaces."""
        if (tags := getattr(sound, LOADED_TAGS, None)) is None:
            tags = _read(sound, self.options.TAGS_FIELD) or []
        if isinstance(tags, str):
            tags = re.split("[,;]", tags) if re.search("[,;]", tags) else tags.split()
        return [name for tag in tags if (name := str(tag).strip())]

    def duration(self, sound: Any) -> float | None:
        """The host's own figure in seconds, used until a worker has measured the length."""
        value = _read(sound, self.options.DURATION_FIELD)
        seconds = value.total_seconds() if isinstance(value, timedelta) else float(value or 0)
        return seconds if 0 < seconds < math.inf else None

    def downloads(self, sound: Any) -> int:
        return int(_read(sound, self.options.DOWNLOADS_FIELD) or 0)

    def author(self, sound: Any) -> Any:
        """Anything that one uploader's sounds share. Tags are suggested from other people's."""
        if "author" in (declared := fields.declared()):
            return next((each.key or each.plain for each in declared["author"].read(sound)), None)
        relations: list[Any] = [f for f in self.model._meta.concrete_fields if f.is_relation]
        user = settings.AUTH_USER_MODEL
        keys = (field.attname for field in relations if field.related_model._meta.label == user)
        return getattr(sound, next(keys, ""), None)

    def result_fields(self, sound: Any) -> dict[str, Any]:
        """A result's `fields`. Add your own here, and load what they need in `sounds()`."""
        found = {name: field.values(sound) for name, field in fields.declared().items()}
        single = {field.name for field in fields.in_own_row()}
        return {
            name: next(iter(values), None) if name in single and len(values) < 2 else values
            for name, values in found.items()
        }

    def page_url(self, sound: Any) -> str | None:
        return sound.get_absolute_url() if hasattr(sound, "get_absolute_url") else None

    def audio_url(self, sound: Any) -> str | None:
        """What the player plays: the file, or a preview of it."""
        file = getattr(sound, self.options.AUDIO_FIELD, None)
        with suppress(ValueError, NotImplementedError):  # no file, or a storage without URLs
            return getattr(file, "url", None)
        return None

    def allows_excerpts(self, sound: Any) -> bool:
        """Whether whoever sees the sound may have any part of its original file.

        By default, only if the player is given that file anyway.
        """
        played, original = self.audio_url(sound), SoundSource.audio_url(self, sound)
        return bool(played and original and urlsplit(played).path == urlsplit(original).path)

    def audio_path(self, sound: Any) -> str | None:
        """Override this if the audio is a local file that no `FileField` holds."""
        return None

    def open_audio(self, sound: Any) -> IO[bytes]:
        """A seekable binary file. It is never asked for while the host saves a sound."""
        storage, name = self._location(sound)
        if getattr(storage, "max_memory_size", None) == 0:
            storage = _spooling_to_disk(storage)
        return storage.open(name, "rb")

    def audio_version(self, sound: Any) -> str:
        """Any text that changes when the audio may have. Raises if the file is not there.

        Every reconcile asks this of every sound, so on remote storage return a stored checksum.
        """
        if path := self.audio_path(sound):
            return _local_version(path, os.path.basename(path))
        storage, name = self._location(sound)
        if storage.__class__ is FileSystemStorage:
            return _local_version(os.path.join(storage.location, name), name)
        facts: list[object] = [name]
        for fact in (storage.size, storage.get_modified_time):
            with suppress(NotImplementedError):
                facts.append(fact(name))
        return " ".join(map(str, facts))

    def tags_relation(self) -> Any:
        """The field behind the tags, if they live in another table."""
        with suppress(FieldDoesNotExist):
            field = self.model._meta.get_field(self.options.TAGS_FIELD or "")
            return field if field.is_relation else None
        return None

    def downloads_column(self) -> str | None:
        """The name of the column that holds the download count, if one does."""
        name = self.options.DOWNLOADS_FIELD
        is_column = any(field.name == name for field in self.model._meta.concrete_fields)
        return name if is_column and not self.overrides("downloads") else None

    def loaded(self) -> QuerySet[Any]:
        """`sounds()`, ready for the declared fields to be read."""
        return fields.preloaded(self.sounds())

    def overrides(self, *methods: str) -> bool:
        """Whether the host's subclass has its own version of any of these."""
        return any(getattr(type(self), name) is not getattr(SoundSource, name) for name in methods)

    def _location(self, sound: Any) -> tuple[Storage, str]:
        if path := self.audio_path(sound):
            folder, name = os.path.split(os.path.abspath(path))
            return FileSystemStorage(folder), name
        if file := getattr(sound, self.options.AUDIO_FIELD, None):
            return file.storage, file.name
        raise FileNotFoundError("The sound has no file.")


def get_source() -> SoundSource:
    source: SoundSource = import_string(options().SOURCE)()
    odd_values.guard(source)
    return source


def _local_version(path: str, name: str) -> str:
    """What a `FileSystemStorage` would give, in a fifth of the time."""
    facts = os.stat(path)
    modified = datetime.fromtimestamp(facts.st_mtime, timezone.utc if settings.USE_TZ else None)
    return f"{name} {facts.st_size} {modified}"


@lru_cache(maxsize=8)
def _spooling_to_disk(storage: Storage) -> Storage:
    """A copy of a django-storages back end, which by default holds a whole file in memory."""
    own: Any = copy.copy(storage)
    own.max_memory_size = _MAX_FILE_BYTES_IN_MEMORY
    return own


def _read(sound: Model, name: str | None) -> Any:
    value = getattr(sound, name) if name else None
    if isinstance(value, Manager):
        return value.all()
    return value() if callable(value) else value
