"""The conditions and the sort order that a search's parameters give."""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from django.utils.dateparse import parse_date, parse_datetime
from django.utils.translation import gettext as _

from classifier.categories.tree import SEPARATOR
from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import LABELS, labels_in
from soundsearch.engines import schema
from soundsearch.engines.conditions import (
    EVERYTHING,
    IS_WHOLE,
    Among,
    Condition,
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
from soundsearch.models import Entry, sound_key
from soundsearch.models.lookups import has_integer_keys, id_list
from soundsearch.retrieval import site_classes
from soundsearch.retrieval.criteria import Criteria, listed, sort_fields
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.parsing import Parsed
from soundsearch.sources import fields

LENGTH, CLASS, MOMENTS = "length", "class", "moments"
"""Beside these, each filter has the name of its facet."""


class Filters(dict[str, Condition]):
    def without(self, *names: str) -> Condition:
        return all_of(*(condition for name, condition in self.items() if name not in names))


def filters_of(
    criteria: Criteria, requested_class: str | None = None, parsed: Parsed | None = None
) -> Filters:
    """The `event` parameter takes the place of a class that the query asks for."""
    longest, typed = criteria.shorter_than, parsed and parsed.site_class
    # A moment's excerpts stand in for it only when it is too long itself.
    moments = Not(Range(schema.WITHIN, high=min(longest, LONG_SECONDS) - 1e-4))
    found = {
        CLASS: _in_classes(criteria.event or requested_class, criteria.kind),
        LENGTH: Not(Range(schema.DURATION, longest)) if longest < math.inf else EVERYTHING,
        MOMENTS: moments if criteria.moments and criteria.ranking != "text" else IS_WHOLE,
        "min_duration": Range(schema.DURATION, n) if (n := criteria.min_duration) else EVERYTHING,
        "ids": EVERYTHING
        if criteria.ids is None
        else Among.of(list(entries_of(criteria.ids).values())),
        "category": _in_categories(listed(criteria.category), parsed),
        # Unlike a field's values, each further tag or class narrows the search.
        "tag": all_of(*(Has(schema.TAG, (tag_value(tag),)) for tag in listed(criteria.tag))),
        "site_class": all_of(
            site_classes.having(listed(criteria.site_class), parsed.published if parsed else {}),
            typed.members if typed and typed.is_filter else EVERYTHING,
        ),
    }
    found |= {name: _on(field, criteria.fields) for name, field in fields.declared().items()}
    return Filters({name: each for name, each in found.items() if each != EVERYTHING})


def entries_of(ids: Iterable[Any]) -> dict[Any, int]:
    """From the host's keys to the ids of their entries, where they have one."""
    if None in (keys := [sound_key(str(key)) for key in ids]):
        raise SearchError("ids", _("Some of these are not ids of sounds."))
    entries = Entry.objects.filter(sound__in=id_list(keys) if has_integer_keys() else keys)
    return dict(entries.values_list("sound", "pk"))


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


def _in_categories(names: list[Any], parsed: Parsed | None) -> Condition:
    if not (names and parsed):
        return EVERYTHING
    # A path of the tree before may still be on some sounds, while workers apply a new one.
    found = {n: parsed.tree.find(n) or [n] * (SEPARATOR in n) for n in map(str, names)}
    for name in (name for name, paths in found.items() if not paths):
        raise SearchError("category", _("There is no category “%s”.") % name)
    return Has(schema.CATEGORY, tuple(path for paths in found.values() for path in paths))


def _on(field: fields.Field, given: dict[str, Any]) -> Condition:
    found, values = [], listed(given.get(field.name))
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
