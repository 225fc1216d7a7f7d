"""The host's rule for who sees what, asked of its own table for everything that the app shows."""

from typing import Any

import numpy as np
from django.apps import apps
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import Condition, Entries, Not, all_of
from soundsearch.models import Entry, Moment
from soundsearch.models.lookups import id_list
from soundsearch.sources import get_source

_GLANCE, _CLOSE_LOOK = 12, 5000


class Viewer:
    """Which entries one viewer may see. It asks about each once, and about many in one query."""

    def __init__(self, request: HttpRequest | None, within: QuerySet[Any] | None = None) -> None:
        self._entries = visible_entries(request)
        if within is not None:
            self._entries = self._entries.filter(sound__in=within.values("pk"))
        self._may_see: dict[int, bool] = {}
        self._waiting: set[int] = set()

    def expect(self, entries: np.ndarray) -> None:
        """Have the next query ask about these too."""
        self._waiting.update(entries.tolist())

    def sees(self, entries: np.ndarray) -> np.ndarray:
        ids = entries.tolist()
        if not self._may_see.keys() >= set(ids):
            asked = sorted(self._waiting.union(ids) - self._may_see.keys())
            visible = self._entries.filter(pk__in=id_list(asked)).values_list("pk", flat=True)
            self._may_see |= dict.fromkeys(asked, False) | dict.fromkeys(visible, True)
            self._waiting.clear()
        return np.fromiter(map(self._may_see.__getitem__, ids), bool, len(ids))

    def is_known_hidden(self, entries: np.ndarray) -> np.ndarray:
        return np.isin(entries, [pk for pk, may_see in self._may_see.items() if not may_see])

    def limited(self, condition: Condition, entries: np.ndarray) -> Condition:
        """The condition, whose matches are these entries, without the hidden ones."""
        hidden = entries[~self.sees(entries)]
        return all_of(condition, Not(Entries(hidden))) if len(hidden) else condition

    def sees_any(self, searcher: Searcher, condition: Condition) -> bool:
        for size in (_GLANCE, _CLOSE_LOOK):
            bucket = searcher.count(condition, size)
            if self.sees(bucket.sample).any():
                return True
            if bucket.count <= size:
                break
        return False


def visible_entries(request: HttpRequest | None) -> QuerySet[Entry]:
    """No request means an anonymous visitor."""
    return Entry.objects.filter(_is_visible("sound_id", request))


def visible_moments(request: HttpRequest | None) -> QuerySet[Moment]:
    return Moment.objects.filter(_is_visible("entry__sound_id", request))


def _is_visible(key: str, request: HttpRequest | None) -> Exists:
    return Exists(get_source().visible(request or anonymous_request()).filter(pk=OuterRef(key)))


def anonymous_request() -> HttpRequest:
    request = HttpRequest()
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.models import AnonymousUser

        request.user = AnonymousUser()
    return request
