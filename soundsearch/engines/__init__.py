"""The search index. It is only a cache of the database, and follows the log of changes."""

import os
from typing import Any

from django.db import connections

from soundsearch.conf import options
from soundsearch.engines import documents
from soundsearch.engines.embedded.following import LocalIndex
from soundsearch.engines.embedded.searcher import EmbeddedSearcher
from soundsearch.engines.embedded.vectors import EmbeddedVectors
from soundsearch.engines.index import Index
from soundsearch.engines.pgvector import Pgvector
from soundsearch.models import database

_followers: dict[str, Any] = {}


def open_index(*, patient: bool = False) -> Index:
    """Of every sound, for one request. Raises `Unavailable`, unless `patient` and waiting helps."""
    current = follower().current(patient=patient)
    if options().SEARCH_ENGINE:
        from soundsearch.engines.opensearch.searcher import ClusterSearcher

        return Index(remote := ClusterSearcher(current), Pgvector(remote))
    searcher, is_external = EmbeddedSearcher(current), options().VECTOR_BACKEND == "pgvector"
    return Index(searcher, Pgvector(searcher) if is_external else EmbeddedVectors(searcher))


def follower() -> Any:
    """This process's `LocalIndex` or `ClusterIndex`."""
    version, settings = documents.version(), connections[database()].settings_dict
    places = [options().VECTOR_CACHE, options().SEARCH_ENGINE, settings["NAME"], settings["HOST"]]
    if (found := _followers.get(site := ascii([os.getpid(), version, *places]))) is None:
        _followers.clear()
        found = _followers.setdefault(site, _follower_class()(version))
    return found


def _follower_class() -> type:
    if not options().SEARCH_ENGINE:
        return LocalIndex
    from soundsearch.engines.opensearch.following import ClusterIndex  # Its client is an extra.

    return ClusterIndex
