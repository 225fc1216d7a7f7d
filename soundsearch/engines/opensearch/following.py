"""Keep the cluster in step with the database. Workers write, or else a web process's thread."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.db import connections, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from opensearchpy import NotFoundError, OpenSearchException, helpers

from soundsearch.engines import documents, schema
from soundsearch.engines.background import Background
from soundsearch.engines.base import Unavailable
from soundsearch.engines.cursor import Cursor
from soundsearch.engines.opensearch import mapping
from soundsearch.engines.opensearch.client import READ_SECONDS, WRITE_SECONDS, cluster, whole
from soundsearch.models import Change, Entry, database
from soundsearch.sources.audio_files import short_hash

WAIT_SECONDS = 2
LAG_SECONDS = 5
"""A web process checks the cluster this often, and writes what workers have left for this long."""
_PLACE = "place"
_PATIENTLY: dict[str, Any] = {"request_timeout": WRITE_SECONDS}


class ClusterIndex:
    """It writes from a thread, whose own connection sees nothing that may yet be rolled back."""

    def __init__(self, version: Any) -> None:
        self._site = f"soundsearch-{short_hash(connections[database()].settings_dict['NAME'])}"
        self.alias = f"{self._site}-{short_hash(version, mapping.VERSION)}"
        self._follower = Background(self._follow, rest=0)
        self._checked_at = 0.0

    def current(self, *, patient: bool = False) -> str:
        """The name to search. For a visitor, a list that lags is better than none."""
        now = time.monotonic()
        if not patient and self._checked_at > max(now - LAG_SECONDS, cluster().failed_at):
            return self.alias
        changes = self._changes(is_first=True)
        if changes is not None and not (changes and (patient or self._is_late())):
            self._checked_at = now
            return self.alias
        # A run that is under way may have read the log before the latest change.
        for _run in range(2):
            is_own = self._follower.start(at_once=patient)
            self._follower.wait(None if patient else WAIT_SECONDS)
            if is_own:
                break
        is_missing = changes is None and self._changes() is None
        if (patient or is_missing) and (error := self._follower.error):
            raise Unavailable(_("The search index cannot be written. The log says why.")) from error
        if is_missing:
            raise Unavailable(_("The search index is being built. Please try again in a minute."))
        self._checked_at = now
        return self.alias

    def update(self) -> None:
        """For a worker. It leaves a missing index to the command, or to the first search."""
        with self._lock("write"):
            self._replay(self.alias, self._place())

    def problem(self) -> str:
        """What keeps the index from being up to date, if anything does."""
        try:
            if self._changes(is_first=True) is None:
                return _("The search engine has no index yet. Run soundsearch_vectors.")
            self._checked_at = 0
            self.current()
        except Unavailable as error:
            return str(error)
        lagging = _("The search engine refuses changes, so results are out of date. See the log.")
        return lagging if self._follower.error else ""

    def rebuild(self) -> None:
        self._build(only_if_needed=False)

    def _changes(self, *, is_first: bool = False) -> list[Any] | None:
        """None if there is no index, or one with a history that the database does not have."""
        place = self._place(is_first=is_first)
        news = place.news(1) if place else None
        return news.changes if news else None

    def _place(self, *, is_first: bool = False) -> Cursor | None:
        with cluster().client(is_first=is_first) as client:
            try:
                return Cursor.from_json(client.get(index=self.alias, id=_PLACE)["_source"])
            except NotFoundError:
                return None

    def _follow(self) -> None:
        if self._changes() is None:
            self._build(only_if_needed=True)
        self.update()

    def _is_late(self) -> bool:
        """Whether a change has waited too long for a worker. One that committed late always has."""
        place = self._place()
        waiting = Change.objects.using(database()).filter(pk__gt=place.last if place else 0)
        oldest = waiting.order_by("pk").values_list("made_at", flat=True).first()
        return oldest is None or timezone.now() - oldest >= timedelta(seconds=LAG_SECONDS)

    def _replay(self, index: str, place: Cursor | None) -> None:
        for news in place.catch_up(documents.BATCH) if place else ():
            changed = sorted({*news.entry_ids, *news.counted_ids})
            kept = self._write(index, documents.batch_of(changed), news.cursor)
            stale = {
                "filter": {"terms": {schema.ENTRY: changed}},
                "must_not": [{"ids": {"values": kept}}] if kept else [],
            }
            with cluster().client() as client:
                whole(client.indices.refresh(index=index, **_PATIENTLY))
                body = {"query": {"bool": stale}}
                whole(client.delete_by_query(index=index, body=body, refresh=True, **_PATIENTLY))
                # The place moves last, so whatever failed is done again.
                client.index(id=_PLACE, body=asdict(news.cursor), **self._target(index))

    def _build(self, *, only_if_needed: bool) -> None:
        """Fill a new index, and swap the alias in one step."""
        place, name = Cursor.now(), f"{self.alias}-{secrets.token_hex(4)}"
        with self._lock("build"), cluster().client() as client:
            if only_if_needed and self._changes() is not None:
                return
            known = client.indices.get_alias(index=f"{self._site}-*")
            own = [each for each, facts in known.items() if self.alias in facts["aliases"]]
            unfinished = [each for each, facts in known.items() if not facts["aliases"]]
            for each in unfinished:
                client.indices.delete(index=each, **_PATIENTLY)
            self._fill(name, place)
            with self._lock("write"):
                self._replay(name, place)
                actions = [{"add": {"index": name, "alias": self.alias}}]
                actions += [{"remove": {"index": each, "alias": self.alias}} for each in own]
                client.indices.update_aliases(body={"actions": actions}, **_PATIENTLY)
            # Searches that began before the swap may still be reading the old index.
            time.sleep(READ_SECONDS if own and not only_if_needed else 0)
            # Until a version's second build, processes with the former settings may be running.
            for each in own if only_if_needed or not own else known.keys() - unfinished:
                client.indices.delete(index=each, **_PATIENTLY)

    def _fill(self, index: str, place: Cursor) -> None:
        definition = mapping.definition(Entry.objects.using(database()).count())
        with cluster().client() as client:
            client.indices.create(index=index, body=definition, **_PATIENTLY)
            for batch in documents.every_batch():
                self._write(index, batch, place)
            client.index(id=_PLACE, body=asdict(place), **self._target(index))
            whole(client.indices.refresh(index=index, **_PATIENTLY))

    def _write(self, index: str, batch: documents.Batch, place: Cursor) -> list[int]:
        """Returns the items' ids. The version stops a write that arrives late."""
        version = {"_version": place.last, "_version_type": "external_gte"}
        actions = (
            {"_id": each[schema.ID], "_routing": each[schema.ENTRY], "_source": each, **version}
            for each in mapping.documents_of(batch)
        )
        with cluster().client() as client:
            # Only a busy cluster's refusals are retried, and only if errors are not raised.
            options: dict[str, Any] = {
                "chunk_size": 2000,
                "max_retries": 3,
                "raise_on_error": False,
            }
            errors = helpers.bulk(client, actions, **options, **self._target(index))[1]
            if refused := [e for e in errors if e["index"]["status"] != HTTPStatus.CONFLICT]:
                raise OpenSearchException(f"A document was refused: {refused[0]['index']['error']}")
        return batch.of_items[schema.ID].tolist()

    def _target(self, index: str) -> dict[str, Any]:
        """If the index has been deleted, a write would otherwise make one of the alias's name."""
        return {"index": index, "require_alias": index == self.alias, **_PATIENTLY}

    @contextmanager
    def _lock(self, purpose: str) -> Iterator[None]:
        """One process of all the site's machines at a time. PostgreSQL frees it if that dies."""
        with transaction.atomic(database()), connections[database()].cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [self._site + purpose])
            yield
