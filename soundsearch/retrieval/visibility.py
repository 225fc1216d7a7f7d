"""The host's rule for who sees what, which has the last word on all that the app shows.

On a large library, reading every visible sound would take longer than the search. So a search runs
on a snapshot of them, and the host then confirms the few on which its answer depends.
"""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from django.apps import apps
from django.core.exceptions import EmptyResultSet
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from soundsearch.engines.background import Background
from soundsearch.engines.conditions import Among
from soundsearch.engines.index import Index
from soundsearch.engines.scope import Guess, TooManyHidden
from soundsearch.models import Entry, Moment
from soundsearch.models.lookups import id_array, id_list
from soundsearch.sources import get_source

T = TypeVar("T")

FEW, LEAST_SHARE = 2000, 0.2
"""A viewer who sees no more sounds than this, or less of the library, needs no snapshot."""
MOST_WRONG = 0.05
"""If more of the checked sounds have changed, the snapshot is taken anew instead of mended."""
STALE_SECONDS, _READ_IN_A_REQUEST = 300, 20_000
_CACHE_BYTES, _BYTES_AN_ENTRY, _PUBLIC = 64_000_000, 10_000, "public"


@dataclass(frozen=True)
class _Snapshot:
    visible: Among
    share: float
    taken_at: float


_snapshots: LRUCache[Hashable, _Snapshot] = LRUCache(
    _CACHE_BYTES, lambda snapshot: snapshot.visible.mask.nbytes + _BYTES_AN_ENTRY
)
_lock = Lock()


def as_visitor(
    index: Index,
    request: HttpRequest | None,
    work: Callable[[Index], T],
    within: QuerySet[Any] | None = None,
) -> T:
    """What `work` finds if the index has only what the visitor sees. It may be called again."""
    if within is not None:
        return as_viewer(index, _visible(request).filter(pk__in=within.values("pk")), work)
    return as_viewer(index, _visible(request), work, like_public=True)


def as_viewer(
    index: Index, sounds: QuerySet[Any], work: Callable[[Index], T], *, like_public: bool = False
) -> T:
    """Only the public snapshot is shared, so that no estimate has another viewer's own sounds."""
    known, public = _recent(key := _key_of(sounds), sounds), None
    if known is None and like_public and (public := _public_sounds()) is not None:
        known = _recent(_PUBLIC, public) or _remember(_PUBLIC, _take_snapshot(public))
    shared, was_tried = known, bool(known and _is_worth_using(known))
    with suppress(TooManyHidden):
        for _attempt in range(2):
            if not (known and _is_worth_using(known)):
                break
            found = work(index.seeing(guess := Guess(known.visible, known.share)))
            if (mended := _mended(key, sounds, known, guess.assumed)) is known:
                return found
            if shared and public is not None:
                shared = _mended(_PUBLIC, public, shared, guess.assumed)
            known = mended
    known = _take_snapshot(sounds)
    # One that is not worth using is kept only to stop this viewer from trying the public one.
    if was_tried or _is_worth_using(known):
        _remember(key, known)
    return work(index.seeing(known.visible))


def visible_entries(request: HttpRequest | None) -> QuerySet[Entry]:
    """No request means an anonymous visitor."""
    return Entry.objects.filter(Exists(_visible(request).filter(pk=OuterRef("sound_id"))))


def visible_moments(request: HttpRequest | None) -> QuerySet[Moment]:
    return Moment.objects.filter(Exists(_visible(request).filter(pk=OuterRef("entry__sound_id"))))


def anonymous_request() -> HttpRequest:
    request = HttpRequest()
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.models import AnonymousUser

        request.user = AnonymousUser()
    return request


def _visible(request: HttpRequest | None) -> QuerySet[Any]:
    return get_source().visible(request or anonymous_request())


def _key_of(sounds: QuerySet[Any]) -> Hashable:
    try:
        return hash(repr(sounds.values("pk").query.get_compiler(sounds.db).as_sql()))
    except EmptyResultSet:
        return "nothing"


def _is_worth_using(known: _Snapshot) -> bool:
    return known.visible.size > FEW and known.share >= LEAST_SHARE


def _public_sounds() -> QuerySet[Any] | None:
    """None if the host's rule fails without a real request, as it may need a user or a session."""
    with suppress(Exception):
        return _visible(None)
    return None


def _recent(key: Hashable, sounds: QuerySet[Any]) -> _Snapshot | None:
    """A large snapshot that is stale is still used, while a thread takes the next."""
    with _lock:
        known = _snapshots.get(key)
    if known is None or time.monotonic() - known.taken_at <= STALE_SECONDS:
        return known
    if known.visible.size <= _READ_IN_A_REQUEST:
        return _remember(key, _take_snapshot(sounds))
    _renewal.start(key, sounds.all())
    return known


def _mended(
    key: Hashable, sounds: QuerySet[Any], known: _Snapshot, entry_ids: np.ndarray
) -> _Snapshot | None:
    """The same snapshot if the host confirms these entries, and None if too many have changed."""
    asked = Entry.objects.using(sounds.db).filter(pk__in=id_list(entry_ids.tolist()))
    seen = id_array(asked.filter(Exists(sounds.filter(pk=OuterRef("sound_id")))))
    wrong = entry_ids[known.visible.has(entry_ids) != np.isin(entry_ids, seen)]
    if not len(wrong):
        return known
    if len(wrong) <= 3 + MOST_WRONG * len(entry_ids):
        return _remember(key, replace(known, visible=known.visible.toggled(wrong)))
    with _lock:
        _snapshots.pop(key, None)
    return None


def _take_snapshot(sounds: QuerySet[Any]) -> _Snapshot:
    entries = Entry.objects.using(sounds.db)
    visible = Among.of(id_array(entries.filter(sound__in=sounds.order_by().values("pk"))))
    share = 0.0
    if visible.size > FEW:
        # The range of the ids stands in for their number, which takes long to count.
        ids = entries.values_list("pk", flat=True)
        share = visible.size / ((ids.last() or 0) - (ids.first() or 0) + 1)
    return _Snapshot(visible, min(share, 1), time.monotonic())


def _remember(key: Hashable, snapshot: _Snapshot) -> _Snapshot:
    with _lock, suppress(ValueError):  # The cache refuses what is larger than all of it.
        _snapshots[key] = snapshot
    return snapshot


_renewal = Background(lambda key, sounds: _remember(key, _take_snapshot(sounds)), rest=1)
