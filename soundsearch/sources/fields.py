"""The host's own fields, as `SOUNDSEARCH["FIELDS"]` declares them."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist, ObjectDoesNotExist
from django.db.models import CharField, Manager, Model, QuerySet, TextField
from django.utils import timezone
from django.utils.text import capfirst

from soundsearch.conf import FIELD_KINDS, Options, options, sound_model_label
from soundsearch.sources.odd_values import as_text, or_fallback

MAX_VALUE_LENGTH = 300
SEPARATOR = "\x1f"
"""It stands between a key and its label in the index. No keyword holds it otherwise."""
_MANY = (Manager, QuerySet, list, tuple, set)
_TRUTHS = {
    **dict.fromkeys(["true", "1", "yes", "on"], "true"),
    **dict.fromkeys(["false", "0", "no", "off"], "false"),
}

Source = str | Callable[[Any], Any]
"""A lookup path, whose parts may be properties or methods; or a function of the sound."""


class Value(NamedTuple):
    plain: Any
    key: str = ""
    """Tells apart values that read alike, such as two users' packs called Drums."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    source: Source
    label: Any
    searchable: bool
    key: Source | None = None

    @property
    def keyword(self) -> str:
        """Its name in the index, as a facet."""
        return f"field_{self.name}"

    @property
    def number(self) -> str:
        """Its name in the index, for ranges and sorting."""
        return f"number_{self.name}"

    @property
    def group(self) -> str:
        """Its name in the index, for grouping. Of several values, that has only the first."""
        return f"group_{self.name}"

    @property
    def is_facet(self) -> bool:
        return self.kind != "text"

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_keyed(self) -> bool:
        return self.key is not None or self._steps_to_row > 0

    def read(self, sound: Model) -> list[Value]:
        """None, one, or several if the path crosses a relation to many. An odd value gives none."""
        return or_fallback(f"field {self.name}", sound, partial(self._read, sound), [])

    def values(self, sound: Model) -> list[Any]:
        return [value.plain for value in self.read(sound)]

    def indexed(self, value: Value) -> str:
        """A key is followed by its label, so that a facet needs no query for its labels."""
        return (value.key and value.key + SEPARATOR) + self.facet_value(value.plain)

    def spellings(self, given: Any) -> set[str]:
        """The facet values that a search parameter may mean: `False` and `0` both say false."""
        found = {text := self.facet_value(given)}
        if not isinstance(self._column, CharField | TextField):
            found.add(_TRUTHS.get(text.lower(), text))
            with suppress(ValueError):
                # Without a column to say so, `1.10` may be a version, and only `2.0` is safely `2`.
                is_number = self._column or float(text).is_integer()
                found.add(self.facet_value(float(text)) if "." in text and is_number else text)
        return found

    def facet_value(self, value: Any) -> str:
        """A date's is its year."""
        if isinstance(value, date):
            return str(_local(value).year)
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value:.12g}" if isinstance(value, float) else as_keyword(str(value))

    def titles(self) -> dict[str, Any]:
        """What to show for each value, if the model field has choices."""
        choices = getattr(self._column, "flatchoices", ())
        return {self.facet_value(value): title for value, title in choices}

    @cached_property
    def path(self) -> list[Any]:
        return model_fields(self.source)

    @cached_property
    def _column(self) -> Any:
        return self.path[-1] if self.path else None

    @cached_property
    def _steps_to_row(self) -> int:
        """How far the path leads through relations, if the row at that end is a group's key."""
        is_unique = self._column and not self._column.is_relation and self._column.unique
        has_row_key = self.kind == "group" and self.key is None and not is_unique
        return sum(step.is_relation for step in self.path) if has_row_key else 0

    def _read(self, sound: Model) -> list[Value]:
        steps = _steps(self.source)
        if self.key is not None:
            pairs = list(zip(_walk(sound, steps), _walk(sound, _steps(self.key)), strict=True))
        elif count := self._steps_to_row:
            rows = _walk(sound, steps[:count])
            pairs = [(each, f"id:{row.pk}") for row in rows for each in _walk(row, steps[count:])]
        else:
            pairs = [(each, "") for each in _walk(sound, steps)]
        values = (Value(self._plain(each), self.facet_value(key)) for each, key in pairs)
        return [value for value in values if value.plain is not None and value.plain != ""]

    def _plain(self, value: Any) -> Any:
        """Raises for a value that could not be indexed or shown."""
        if isinstance(value, date):
            if value.year in (MINYEAR, MAXYEAR):  # It stands for "none", and no time zone fits it.
                raise ValueError(f"{value} is at the end of the calendar.")
            return value
        if self.kind == "date":
            raise TypeError(f"{value!r} is not a date.")
        if isinstance(value, timedelta | Decimal):
            value = value.total_seconds() if isinstance(value, timedelta) else float(value)
        if self.kind == "number" and not isinstance(value, int | float):
            value = float(value) if value else math.nan
        if isinstance(value, int | float):
            return value if math.isfinite(value) else None
        return as_text(value).strip()


def declared() -> dict[str, Field]:
    return _declared(options())


def groups() -> list[Field]:
    return [field for field in declared().values() if field.kind == "group"]


@lru_cache(maxsize=1)
def _declared(site: Options) -> dict[str, Field]:
    fields = {}
    for name, given in site.FIELDS.items():
        kind = next(kind for kind in FIELD_KINDS if kind in given)
        label = given.get("label") or capfirst(name.replace("_", " "))
        searchable = given.get("searchable", kind == "text")
        fields[name] = Field(name, kind, given[kind], label, searchable, given.get("key"))
    return fields


def model_fields(source: Source) -> list[Any]:
    """The model fields that a path from the sound names, as far as it names any."""
    found: list[Any] = []
    with suppress(FieldDoesNotExist):
        for name in [] if callable(source) else source.split("__"):
            owner = found[-1].related_model if found else apps.get_model(sound_model_label())
            if owner is None:
                break
            accessors = {r.get_accessor_name(): r for r in owner._meta.related_objects}
            field = accessors.get(name) or owner._meta.get_field(name)
            if name == getattr(field, "attname", None) != field.name:  # As in `pack_id`.
                break
            found.append(field)
    return found


def preloaded(sounds: QuerySet[Any]) -> QuerySet[Any]:
    """With the relations that the fields cross, so that reading them costs no query a sound."""
    for path, is_joined in _relations(options()).items():
        sounds = sounds.select_related(path) if is_joined else sounds.prefetch_related(path)
    return sounds


@lru_cache(maxsize=1)
def _relations(site: Options) -> dict[str, bool]:
    """Each path through relations, and whether a join can load it."""
    found = {}
    for source in (s for field in _declared(site).values() for s in (field.source, field.key) if s):
        if steps := [step for step in model_fields(source) if step.is_relation]:
            path = "__".join(str(source).split("__")[: len(steps)])
            found[path] = all(s.concrete and (s.many_to_one or s.one_to_one) for s in steps)
    return found


def in_own_row() -> list[Field]:
    """The fields that one query reads together with the sound."""
    return _in_own_row(options())


@lru_cache(maxsize=1)
def _in_own_row(site: Options) -> list[Field]:
    return [
        field
        for field in _declared(site).values()
        if not any(step.many_to_many or step.one_to_many for step in field.path)
    ]


def key_and_label(indexed: str) -> tuple[str, str]:
    """The reverse of `Field.indexed`. A value without a key is both."""
    key, _, label = indexed.partition(SEPARATOR)
    return key, label or key


def as_number(value: float | date) -> float:
    """A date is its seconds since 1970."""
    return _local(value).timestamp() if isinstance(value, date) else float(value)


def as_keyword(text: str) -> str:
    return as_text(text[:MAX_VALUE_LENGTH].replace("\0", "").replace(SEPARATOR, " "))


def _local(value: date) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    zone = timezone.get_default_timezone()
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


@lru_cache(maxsize=256)
def _path_steps(path: str) -> list[Callable[[Any], Any]]:
    return [partial(_attribute, name) for name in path.split("__")]


def _steps(source: Source) -> list[Callable[[Any], Any]]:
    return [source] if callable(source) else _path_steps(source)


def _walk(start: Any, steps: Sequence[Callable[[Any], Any]]) -> list[Any]:
    found = [start]
    for step in steps:
        found = [value for each in found for value in _flattened(step(each))]
    return found


def _attribute(name: str, owner: Any) -> Any:
    try:
        value = getattr(owner, name)
    except ObjectDoesNotExist:
        return None
    return value() if callable(value) and not isinstance(value, Manager) else value


def _flattened(value: Any) -> Iterable[Any]:
    if isinstance(value, _MANY):
        return value.all() if isinstance(value, Manager) else value
    return () if value is None else (value,)
