"""The host's own fields, as `SOUNDSEARCH["FIELDS"]` declares them."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from typing import Any

from django.core.exceptions import FieldDoesNotExist, ObjectDoesNotExist
from django.db.models import Manager, Model, QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from soundsearch.conf import FIELD_KINDS, Options, options

MAX_VALUE_LENGTH = 300
_MANY = (Manager, QuerySet, list, tuple, set)


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    source: str | Callable[[Any], Any]
    """A lookup path, whose parts may be properties or methods; or a function of the sound."""
    label: Any
    searchable: bool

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

    def values(self, sound: Model) -> list[Any]:
        """None, one, or several if the path crosses a relation to many."""
        found: Any = [sound]
        for step in self._steps:
            found = [value for each in found for value in _flattened(step(each))]
        return [value for value in map(self._plain, found) if value is not None and value != ""]

    @cached_property
    def _steps(self) -> list[Callable[[Any], Any]]:
        if callable(self.source):
            return [self.source]
        return [partial(_attribute, name) for name in self.source.split("__")]

    def facet_value(self, value: Any) -> str:
        """A date's is its year."""
        if isinstance(value, date):
            return str(_local(value).year)
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value:.12g}" if isinstance(value, float) else as_keyword(str(value))

    def path(self, model: type[Model]) -> list[Any]:
        """The model fields that the source names, as far as it names any."""
        found: list[Any] = []
        with suppress(FieldDoesNotExist):
            for name in [] if callable(self.source) else self.source.split("__"):
                if (owner := found[-1].related_model if found else model) is None:
                    break
                accessors = {r.get_accessor_name(): r for r in owner._meta.related_objects}
                field = accessors.get(name) or owner._meta.get_field(name)
                if name == getattr(field, "attname", None) != field.name:  # As in `pack_id`.
                    break
                found.append(field)
        return found

    def titles(self, model: type[Model]) -> dict[str, Any]:
        """What to show for each value, if the model field has choices."""
        choices = getattr((self.path(model) or [None])[-1], "flatchoices", ())
        return {self.facet_value(value): title for value, title in choices}

    def _plain(self, value: Any) -> Any:
        if type(value) is str and not self.is_ordered:
            return value.strip()
        if self.kind == "date" and not isinstance(value, date):
            raise TypeError(f"The field {self.name} is {value!r}, which is not a date.")
        if isinstance(value, (timedelta, Decimal)):
            value = value.total_seconds() if isinstance(value, timedelta) else float(value)
        if self.kind == "number" and not isinstance(value, (int, float)):
            value = float(value) if value else None
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        return value if value is None or isinstance(value, (int, date)) else str(value).strip()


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
        fields[name] = Field(name, kind, given[kind], label, searchable)
    return fields


def preloaded(sounds: QuerySet[Any]) -> QuerySet[Any]:
    """With the relations that the fields cross, so that reading them costs no query a sound."""
    for field in declared().values():
        if relations := [step for step in field.path(sounds.model) if step.is_relation]:
            path = "__".join(str(field.source).split("__")[: len(relations)])
            is_joined = all(s.concrete and (s.many_to_one or s.one_to_one) for s in relations)
            sounds = sounds.select_related(path) if is_joined else sounds.prefetch_related(path)
    return sounds


def in_own_row(model: type[Model]) -> list[Field]:
    """The fields that one query reads together with the sound."""
    return _in_own_row(options(), model)


@lru_cache(maxsize=1)
def _in_own_row(site: Options, model: Any) -> list[Field]:
    return [
        field
        for field in _declared(site).values()
        if not any(step.many_to_many or step.one_to_many for step in field.path(model))
    ]


def as_number(value: float | date) -> float:
    """A date is its seconds since 1970."""
    return _local(value).timestamp() if isinstance(value, date) else float(value)


def as_keyword(text: str) -> str:
    return text[:MAX_VALUE_LENGTH].replace("\0", "").encode(errors="replace").decode()


def _local(value: date) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    zone = timezone.get_default_timezone()
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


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
