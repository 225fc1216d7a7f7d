"""Name a result in a URL: `12` is a sound, and `12@192.5` its moment at that second."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from soundsearch.engines.plan import Hit
from soundsearch.models import Entry, Moment, sound_key
from soundsearch.retrieval.visibility import visible_entries, visible_moments

_REFERENCE = re.compile(r"(?P<key>[^\0]*?)(?:@(?P<time>[0-9]+(?:\.[0-9]+)?))?")


def locate(references: Sequence[Any], request: HttpRequest | None) -> list[Hit]:
    """Also takes sounds and results. A hidden one is passed over like one that never existed."""
    if not references:
        return []
    return locate_among(
        references, visible_entries(request), visible_moments(request).exclude(label="")
    )


def locate_among(
    references: Sequence[Any], entries: QuerySet[Entry], moments: QuerySet[Moment]
) -> list[Hit]:
    keys, places = [], []
    for reference in references:
        text = str(getattr(reference, "pk", getattr(reference, "reference", reference)))
        if (parts := _REFERENCE.fullmatch(text)) and (key := sound_key(parts["key"])) is not None:
            if time := parts["time"]:
                places.append((key, float(time)))
            else:
                keys.append(key)
    hits = list(map(Hit, entries.filter(sound__in=keys).values_list("pk", flat=True)))
    if places:
        around = (Q(entry__sound=key, start__lte=time, end__gt=time) for key, time in places)
        rows = moments.filter(reduce(or_, around)).order_by("duration")
        found = list(rows.values_list("entry__sound", "start", "end", "entry", "pk"))
        for key, time in places:
            # One that starts at that very second is meant, and else the shortest around it.
            own = [row for row in found if row[0] == key and row[1] <= time < row[2]]
            hits += [Hit(*row[3:]) for row in sorted(own, key=lambda row: row[1] != time)[:1]]
    return hits
