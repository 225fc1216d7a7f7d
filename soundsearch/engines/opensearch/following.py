"""Keep the cluster in step with the database. Whichever process finds it behind writes to it."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db import connections, transaction
from django.utils.translation import gettext as _
from opensearchpy import NotFoundError, helpers

from soundsearch.engines import documents, schema
from soundsearch.engines.background import Background
from soundsearch.engines.base import Unavailable
from soundsearch.engines.cursor import Cursor
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.client import READ_SECONDS, WRITE_SECONDS, cluster, whole
from soundsearch.models import Entry, database
from soundsearch.sources.audio_files import short_hash

WAIT_SECONDS = 2
_PLACE = "place"
_PATIENTLY: dict[str, Any] = {"request_timeout": WRITE_SECONDS}


class ClusterIndex:
    """It writes from a thread, whose own connection sees nothing that may yet be rolled back."""

    def __init__(self, version: Any) -> None:
        self._site = f"soundsearch-{short_hash(connections[database()].settings_dict['NAME'])}"
        self.alias = f"{self._site}-{short_hash(version, mapping.VERSION)}"
        self._follower = Background(self._follow, rest=0)

    def current(self, *, patient: bool = False) -> str:
        """The name to search. In a bulk change, a list that lags is better than none."""
        if (changes := self._changes()) is None or changes:
            self._follower.start()
            self._follower.wait(None if patient else WAIT_SECONDS)
            if changes is None and self._changes() is None:
                raise Unavailable(
                    _("The search index is being built. Please try again in a minute.")
                )
        return self.alias

    def rebuild(self) -> None:
        """Also deletes what other versions or settings of this site have left."""
        self._build(only_if_needed=False)

    def _changes(self) -> list[Any] | None:
        """None if there is no index, or one with a history that the database does not have."""
        place = self._place()
        news = place.news(1) if place else None
        return news.changes if news else None

    def _place(self) -> Cursor | None:
        with cluster().client() as client:
            try:
                return Cursor.from_json(client.get(index=self.alias, id=_PLACE)["_source"])
            except NotFoundError:
                return None

    def _follow(self) -> None:
        if self._changes() is None:
            self._build(only_if_needed=True)
        with self._lock("write"):
            self._replay(self.alias, self._place())

    def _replay(self, index: str, place: Cursor | None) -> None:
        while place and (news := place.news(documents.BATCH)) and news.changes:
            place = news.cursor
            kept = self._write(index, documents.batch_of(news.entry_ids), place)
            stale = {
                "filter": {"terms": {schema.ENTRY: news.entry_ids}},
                "must_not": [{"ids": {"values": kept}}] if kept else [],
            }
            with cluster().client() as client:
                whole(client.indices.refresh(index=index, **_PATIENTLY))
                body = {"query": {"bool": stale}}
                whole(client.delete_by_query(index=index, body=body, refresh=True, **_PATIENTLY))
                # The place moves last, so whatever failed is done again.
                client.index(index=index, id=_PLACE, body=asdict(place), **_PATIENTLY)

    def _build(self, *, only_if_needed: bool) -> None:
        """Fill a new index, and swap the alias in one step."""
        place, name = Cursor.now(), f"{self.alias}-{secrets.token_hex(4)}"
        with self._lock("build"), cluster().client() as client:
            if only_if_needed and self._changes() is not None:
                return
            definition = mapping.definition(Entry.objects.using(database()).count())
            client.indices.create(index=name, body=definition, **_PATIENTLY)
            for batch in documents.every_batch():
                self._write(name, batch, place)
            client.index(index=name, id=_PLACE, body=asdict(place), refresh=True, **_PATIENTLY)
            whole(client.indices.refresh(index=name, **_PATIENTLY))
            with self._lock("write"):
                self._replay(name, place)
                old = client.indices.get_alias(
                    index=f"{self.alias if only_if_needed else self._site}-*"
                )
                actions = [{"add": {"index": name, "alias": self.alias}}] + [
                    {"remove": {"index": each, "alias": self.alias}}
                    for each, facts in old.items()
                    if self.alias in facts["aliases"]
                ]
                client.indices.update_aliases(body={"actions": actions}, **_PATIENTLY)
            # Searches that began before the swap may still be reading the old index.
            time.sleep(0 if only_if_needed else READ_SECONDS)
            for each in old.keys() - {name}:
                client.indices.delete(index=each, **_PATIENTLY)

    def _write(self, index: str, batch: documents.Batch, place: Cursor) -> list[int]:
        """Returns the items' ids. The version stops a write that arrives late."""
        version = {"_version": place.last, "_version_type": "external_gte"}
        actions = (
            {"_id": each[schema.ID], "_routing": each[schema.ENTRY], "_source": each, **version}
            for each in mapping.documents_of(batch)
        )
        with cluster().client() as client:
            # This raises if any one document is refused, but for a newer one being there.
            helpers.bulk(
                client, actions, index=index, chunk_size=2000, ignore_status=409, **_PATIENTLY
            )
        return batch.of_items[schema.ID].tolist()

    @contextmanager
    def _lock(self, purpose: str) -> Iterator[None]:
        """One process of all the site's machines at a time. PostgreSQL frees it if that dies."""
        with transaction.atomic(database()), connections[database()].cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [self._site + purpose])
            yield
