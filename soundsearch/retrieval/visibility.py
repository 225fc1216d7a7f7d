"""The host's rule for who sees what, asked of its own table for everything that the app shows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from django.apps import apps
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from soundsearch.engines import schema
from soundsearch.engines.base import Searcher
from soundsearch.engines.conditions import Among, Condition, Not, all_of
from soundsearch.models import Entry, Moment
from soundsearch.models.lookups import has_integer_keys, id_list
from soundsearch.sources import get_source

_GLANCE, _CLOSE_LOOK = 12, 5000
FEW = 5000


class Viewer:
    """Which sounds one viewer may see. It asks about each once, and about many in one query.

    Sounds are named by their numbers in the index: see `schema.SOUND`.
    """

    def __init__(
        self,
        request: HttpRequest | None,
        within: QuerySet[Any] | None = None,
        *,
        sounds: QuerySet[Any] | None = None,
    ) -> None:
        """`sounds` takes the place of the visible ones, as for a moderator."""
        if sounds is None:
            sounds = get_source().visible(request or anonymous_request())
        if within is not None:
            sounds = sounds.filter(pk__in=within.values("pk"))
        if not has_integer_keys():
            sounds = Entry.objects.filter(Exists(sounds.filter(pk=OuterRef("sound_id"))))
        self._numbers = sounds.order_by().prefetch_related(None).values_list("pk", flat=True)
        self._visible: set[int] = set()
        self._hidden: set[int] = set()
        self._waiting: set[int] = set()

    @cached_property
    def own(self) -> Condition | None:
        """All that the viewer sees, if that is few. Ask only when nearly every match is hidden."""
        if len(numbers := list(self._numbers[: FEW + 1])) > FEW:
            return None
        self._visible.update(numbers)
        return Among(schema.SOUND, np.unique(np.array(numbers, np.int64)))

    def expect(self, sounds: np.ndarray) -> None:
        """Have the next query ask about these too."""
        self._waiting.update(sounds.tolist())

    def sees(self, sounds: np.ndarray) -> np.ndarray:
        numbers = sounds.tolist()
        if set(numbers) - self._visible - self._hidden:
            asked = self._waiting.union(numbers) - self._visible - self._hidden
            self._visible.update(self._numbers.filter(pk__in=id_list(sorted(asked))))
            self._hidden |= asked - self._visible
            self._waiting.clear()
        return np.fromiter(map(self._visible.__contains__, numbers), bool, len(numbers))

    def is_known_hidden(self, sounds: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self._hidden.__contains__, sounds.tolist()), bool, len(sounds))

    def limited(self, condition: Condition, sounds: np.ndarray) -> Condition:
        """The condition, whose matches are these sounds, without the hidden ones."""
        hidden = sounds[~self.sees(sounds)]
        return all_of(condition, Not(Among(schema.SOUND, hidden))) if len(hidden) else condition

    def sees_any(self, searcher: Searcher, condition: Condition) -> bool:
        for size in (_GLANCE, _CLOSE_LOOK):
            bucket = searcher.count(condition, size)
            if self.sees(bucket.sample).any():
                return True
            if bucket.count <= size:
                return False
        return bool(self.own and searcher.count(all_of(self.own, condition), 1).count)


def sound_numbers(keys: Sequence[Any]) -> dict[Any, int]:
    """From the host's keys to their numbers in the index."""
    if has_integer_keys():
        return {key: key for key in keys}
    return dict(Entry.objects.filter(sound__in=keys).values_list("sound", "pk"))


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
