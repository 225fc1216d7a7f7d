"""The conditions and the sort order that a search's parameters give."""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from django.utils.dateparse import parse_date, parse_datetime
from django.utils.translation import gettext as _

from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import LABELS, labels_in
from soundsearch.engines import schema
from soundsearch.engines.conditions import (
    EVERYTHING,
    Among,
    Condition,
    Flag,
    Has,
    Labels,
    Not,
    Order,
    Points,
    Range,
    all_of,
    any_of,
    by,
)
from soundsearch.indexing.snapshots import exact_key, field_key, tag_value
from soundsearch.models import sound_key
from soundsearch.retrieval.criteria import MAX_RESULTS, Criteria, sort_fields
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.visibility import sound_numbers
from soundsearch.sources import fields

LENGTH, CLASS, MOMENTS = "length", "class", "moments"
"""Beside these, each filter has the name of its facet."""


def filters_of(criteria: Criteria, heard: str | None) -> dict[str, Condition]:
    """`heard` is the class that the query asks for, in place of which `event` may name another."""
    found = {
        CLASS: _in_classes(criteria.event or heard, criteria.kind),
        LENGTH: Not(Range(schema.DURATION, criteria.shorter_than))
        if criteria.shorter_than < math.inf
        else EVERYTHING,
        "min_duration": Range(schema.DURATION, criteria.min_duration)
        if criteria.min_duration
        else EVERYTHING,
        # A moment's excerpts stand in for it only when it is too long itself.
        MOMENTS: Not(Range(schema.WITHIN, high=min(criteria.shorter_than, LONG_SECONDS) - 1e-4))
        if criteria.with_moments
        else Not(Flag(schema.MOMENT)),
        "ids": _among(criteria),
        # Unlike a field's values, each further tag narrows the search.
        "tag": all_of(*(Has(schema.TAG, (tag_value(tag),)) for tag in criteria.tags)),
    }
    found |= {name: _on(field, criteria.fields) for name, field in fields.declared().items()}
    return {name: condition for name, condition in found.items() if condition != EVERYTHING}


def sort_order(sort: str | None) -> Order:
    """Sounds that lack the field come last, in either direction."""
    if not sort:
        return ()
    field = sort_fields()[sort.removeprefix("-")]
    return (Points(1, Range(field)),), by(field, 1 if sort.startswith("-") else -1)


def with_values(field: fields.Field, given: Iterable[Any]) -> Condition:
    """The field has any of these values, as a search parameter spells them."""
    values = sorted({spelling for value in given for spelling in field.spellings(value)})
    by_key = Has(schema.NAMES, tuple(exact_key(field.name, value) for value in values))
    return any_of(Has(field.keyword, tuple(values)), *[by_key] * field.is_keyed)


def _in_classes(*names: str | None) -> Condition:
    classes = [labels_in(name) for name in names if name]
    labels = tuple(label for label in LABELS if all(label in each for each in classes))
    return Labels(labels) if classes else EVERYTHING


def _among(criteria: Criteria) -> Condition:
    found = []
    if criteria.ids is not None:
        if None in (keys := [sound_key(str(key)) for key in criteria.ids]):
            raise SearchError("ids", _("Some of these are not ids of sounds."))
        found.append(_sounds(keys))
    # A larger queryset is checked together with visibility.
    if criteria.within is not None:
        keys = list(criteria.within.values_list("pk", flat=True)[: MAX_RESULTS + 1])
        found += [_sounds(keys)] if len(keys) <= MAX_RESULTS else []
    return all_of(*found)


def _sounds(keys: list[Any]) -> Among:
    return Among(schema.SOUND, np.array(list(sound_numbers(keys).values()), np.int64))


def _on(field: fields.Field, given: dict[str, Any]) -> Condition:
    found, values = [], _listed(given.get(field.name))
    if values and field.is_ordered:
        found.append(any_of(*(Range(field.number, *_span(field, field.name, v)) for v in values)))
    elif values and field.is_facet:
        found.append(with_values(field, values))
    elif values:
        found.append(Has(schema.NAMES, tuple(field_key(field.name, str(v)) for v in values)))
    if (low := given.get(name := f"min_{field.name}")) is not None:
        found.append(Range(field.number, low=_span(field, name, low)[0]))
    if (high := given.get(name := f"max_{field.name}")) is not None:
        found.append(Range(field.number, high=_span(field, name, high)[1]))
    return all_of(*found)


def _listed(given: Any) -> list[Any]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_list else [] if given is None else [given]


def _span(field: fields.Field, parameter: str, value: Any) -> tuple[float, float]:
    """The lowest and highest number that a value covers. A day or a year covers all of itself."""
    with suppress(ValueError, TypeError, OverflowError):
        if field.kind == "number" and not math.isnan(number := float(value)):
            return number, number
        if field.kind == "date":
            first, after = _period(value)
            return fields.as_number(first), fields.as_number(after) - 1e-3 * (after != first)
    message = (
        _("Give a number.")
        if field.kind == "number"
        else _("Give a year, or a date as YYYY-MM-DD.")
    )
    raise SearchError(parameter, message)


def _period(value: Any) -> tuple[date, date]:
    if str(value).isdecimal() and len(str(value)) == 4:
        return date(int(value), 1, 1), date(int(value) + 1, 1, 1)
    moment = value if isinstance(value, date) else parse_date(value) or parse_datetime(value)
    if moment is None:
        raise ValueError(value)
    return moment, moment if isinstance(moment, datetime) else moment + timedelta(days=1)
