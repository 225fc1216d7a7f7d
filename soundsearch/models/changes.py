"""The log of entries that have changed, which every search index follows."""

import secrets
from collections import deque
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connections, models
from django.dispatch import Signal
from django.utils import timezone

from soundsearch.models.base import Row
from soundsearch.models.lookups import id_list
from soundsearch.models.transactions import atomic, database

recorded = Signal()
"""Sent inside the transaction, unless only download counts have changed."""

_REMEMBERED = 50
_own_nonces: WeakKeyDictionary[Any, deque[int]] = WeakKeyDictionary()


def _nonce() -> int:
    return secrets.randbits(62)


class Change(Row):
    entry_id = models.BigIntegerField(null=True)
    deleted_sound = models.CharField(max_length=255, blank=True)
    """The host's key, if the sound has gone."""
    is_count = models.BooleanField(null=True)
    """Whether only its download count has changed."""
    nonce = models.BigIntegerField(default=_nonce)
    """Tells this row from one with the same id in a database that was restored or rolled back."""
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"change {self.pk}"


def record(
    entry_ids: Iterable[Any], deleted_sounds: Iterable[Any] = (), *, is_count: bool = False
) -> None:
    """Call in the transaction that changes what search knows of these entries."""
    ids, keys, nonce = list(entry_ids), list(deleted_sounds), _nonce()
    if keys:
        rows = (Change(None, pk, str(key), False, nonce) for pk, key in zip(ids, keys, strict=True))
        Change.objects.bulk_create(rows)
    elif len(ids) == 1:  # On PostgreSQL, this needs no transaction around it.
        Change(None, ids[0], "", is_count, nonce).save(force_insert=True)
    elif ids:
        _insert(ids, is_count, nonce)
    own_nonces().append(nonce)
    if ids and not is_count:
        recorded.send(Change)


def _insert(entry_ids: list[int], is_count: bool, nonce: int) -> None:
    """Preparing the rows for `bulk_create` would be a third of a pass over the library."""
    connection, ids = connections[database()], id_list(entry_ids)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Change._meta.db_table} (entry_id, deleted_sound, is_count, nonce,"
            f" made_at) SELECT ids.*, '', %s, %s, %s FROM ({ids.sql}) AS ids",
            [is_count, nonce, now, *ids.params],
        )


def own_nonces() -> deque[int]:
    """Of this connection's latest changes, which it sees before they are committed."""
    return _own_nonces.setdefault(connections[database()], deque(maxlen=_REMEMBERED))
