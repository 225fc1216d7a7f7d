"""A parameter that means nothing here must not pass for a filter that was applied."""

import re
from collections.abc import Collection, Iterable

from django.utils.translation import gettext as _
from rapidfuzz.distance import OSA
from rest_framework.settings import api_settings

from soundsearch.retrieval import SearchError
from soundsearch.sources import fields

# Short names are one letter away from many a harmless one, as `sort` is from `port`.
_SHORTEST, _SHORTEST_WITH_TWO_MISTAKES = 5, 8


def ignored(given: Iterable[str], known: Collection[str]) -> list[str]:
    """The unknown names. Raises `SearchError` for one that was surely meant to have an effect."""
    unknown = [name for name in given if name not in (*known, api_settings.URL_FORMAT_OVERRIDE)]
    for name in unknown:
        if _words(name)[:1] == ["filter"]:
            message = _("There is no filter syntax. Give each field as a parameter of its own.")
            raise SearchError(name, message)
        # As in `licence__in`, a field's name may have more after it.
        start, filters = "".join(_words(name)[:1]), fields.declared().keys() & set(known)
        if meant := _meant(name, known) or _meant(start, filters):
            raise SearchError(name, _("There is no such parameter. Did you mean “%s”?") % meant)
    return unknown


def _meant(name: str, known: Collection[str]) -> str | None:
    """The known name that differs only in case, punctuation, order or number, or by a letter."""
    spellings = ("".join(_words(name)), "".join(reversed(_words(name))))
    distances = {
        other: min(OSA.distance(each, "".join(_words(other)), score_cutoff=2) for each in spellings)
        for other in known
    }
    nearest = min(distances, key=distances.__getitem__, default="")
    length = len(nearest)
    allowed = (length >= _SHORTEST) + (length >= _SHORTEST_WITH_TWO_MISTAKES)
    return nearest if nearest and distances[nearest] <= allowed else None


def _words(name: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall("[a-z0-9]+", name.lower())]
