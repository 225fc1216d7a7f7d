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


@dataclass(frozen=True)
class _Snapshot:
    visible: Among
    share: float
    taken_at: float


_snapshots: LRUCache[Hashable, _Snapshot] = LRUCache(64_000_000, lambda s: s.visible.mask.nbytes)
_lock = Lock()


def as_viewer(
    index: Index, sounds: QuerySet[Any], work: Callable[[Index], T], like: Hashable = None
) -> T:
    """What `work` finds in the index if that has only these sounds. It may be called again.

    Rules that are `like` each other allow nearly the same sounds, so they can share a snapshot.
    """
    keys = [_key_of(sounds), *([] if like is None else [like])]
    with _lock:
        known = next((_snapshots[key] for key in keys if key in _snapshots), None)
    if known and _is_worth_using(known) and time.monotonic() - known.taken_at > STALE_SECONDS:
        if known.visible.size > _READ_IN_A_REQUEST:
            _renewal.start(sounds.all(), keys)
        else:
            known = None
    with suppress(TooManyHidden):
        for _attempt in range(2):
            if not (known and _is_worth_using(known)):
                break
            found = work(index.seeing(guess := Guess(known.visible, known.share)))
            if not len(wrong := _changed(sounds, known.visible, assumed := guess.assumed)):
                return found
            if len(wrong) > 3 + MOST_WRONG * len(assumed):
                break
            known = _remember(replace(known, visible=known.visible.toggled(wrong)), keys[:1])
    return work(index.seeing(_take_snapshot(sounds, keys).visible))


def as_visitor(
    index: Index,
    request: HttpRequest | None,
    work: Callable[[Index], T],
    within: QuerySet[Any] | None = None,
) -> T:
    sounds = _visible(request)
    if within is not None:
        return as_viewer(index, sounds.filter(pk__in=within.values("pk")), work)
    is_staff = getattr(getattr(request, "user", None), "is_staff", False)
    return as_viewer(index, sounds, work, like="staff" if is_staff else "public")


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


def _changed(sounds: QuerySet[Any], known: Among, entry_ids: np.ndarray) -> np.ndarray:
    """Those of the entries that have been hidden or published since the snapshot."""
    asked = Entry.objects.using(sounds.db).filter(pk__in=id_list(entry_ids.tolist()))
    seen = id_array(asked.filter(Exists(sounds.filter(pk=OuterRef("sound_id")))))
    return entry_ids[known.has(entry_ids) != np.isin(entry_ids, seen)]


def _take_snapshot(sounds: QuerySet[Any], keys: list[Hashable]) -> _Snapshot:
    entries = Entry.objects.using(sounds.db)
    visible = Among.of(id_array(entries.filter(sound__in=sounds.order_by().values("pk"))))
    share = 0.0
    if visible.size > FEW:
        # The range of the ids stands in for their number, which takes long to count.
        ids = entries.values_list("pk", flat=True)
        share = visible.size / ((ids.last() or 0) - (ids.first() or 0) + 1)
    return _remember(_Snapshot(visible, min(share, 1), time.monotonic()), keys)


def _remember(snapshot: _Snapshot, keys: list[Hashable]) -> _Snapshot:
    with _lock, suppress(ValueError):  # The cache refuses what is larger than all of it.
        _snapshots.update(dict.fromkeys(keys, snapshot))
    return snapshot


_renewal = Background(_take_snapshot, rest=1)
