"""The log of entries that have changed, which every search index follows."""

import secrets
from collections import deque
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connections, models
from django.utils import timezone

from soundsearch.models.base import Row
from soundsearch.models.transactions import database

_REMEMBERED = 50
_own_nonces: WeakKeyDictionary[Any, deque[int]] = WeakKeyDictionary()


def _nonce() -> int:
    return secrets.randbits(62)


class Change(Row):
    entry_id = models.BigIntegerField(null=True)
    deleted_sound = models.CharField(max_length=255, blank=True)
    """The host's key, if the sound has gone."""
    nonce = models.BigIntegerField(default=_nonce)
    """Tells this row from one with the same id in a database that was restored or rolled back."""
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"change {self.pk}"


def record(entry_ids: Iterable[Any], deleted_sounds: Iterable[Any] = ()) -> None:
    """Call in the transaction that changes what search knows of these entries."""
    nonce, keys = _nonce(), iter(deleted_sounds)
    rows = [(pk, str(next(keys, ""))) for pk in entry_ids]
    if len(rows) == 1:  # On PostgreSQL, this needs no transaction around it.
        Change.objects.create(entry_id=rows[0][0], deleted_sound=rows[0][1], nonce=nonce)
    elif rows:
        Change.objects.bulk_create(Change(None, pk, key, nonce) for pk, key in rows)
    own_nonces().append(nonce)


def own_nonces() -> deque[int]:
    """Of this connection's latest changes, which it sees before they are committed."""
    return _own_nonces.setdefault(connections[database()], deque(maxlen=_REMEMBERED))
