"""Talk to the cluster, and turn every way in which it can fail into a quick `Unavailable`."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _
from opensearchpy import ConnectionError as NoConnection
from opensearchpy import OpenSearch, OpenSearchException

from soundsearch.conf import Options, options
from soundsearch.engines.base import TooManyTerms, Unavailable

logger = logging.getLogger(__name__)

READ_SECONDS, WRITE_SECONDS = 3, 120
_REST_SECONDS = 3


class Cluster:
    def __init__(self, site: Options) -> None:
        given, user = site.SEARCH_ENGINE or (), site.SEARCH_ENGINE_USER
        urls = [given] if isinstance(given, str) else list(given)
        self._client = OpenSearch(
            urls,
            http_auth=(user, site.SEARCH_ENGINE_PASSWORD or "") if user else None,
            timeout=READ_SECONDS,
            max_retries=len(urls) - 1,
            retry_on_timeout=True,
            pool_maxsize=10,
        )
        self._resting_until = 0.0

    @contextmanager
    def client(self, *, is_first: bool = False) -> Iterator[OpenSearch]:
        """If a search's first request gets no answer, others are refused for a moment."""
        message = _("The search engine is not answering. Please try again in a minute.")
        if is_first and time.monotonic() < self._resting_until:
            raise Unavailable(message)
        try:
            yield self._client
        except OpenSearchException as error:
            if "too_many_" in repr(error.args) and "clauses" in repr(error.args):
                raise TooManyTerms from error
            logger.warning("OpenSearch failed: %.500s", error)
            if is_first and isinstance(error, NoConnection):
                self._resting_until = time.monotonic() + _REST_SECONDS
            raise Unavailable(message) from error

    def search(self, index: str, parts: str | None = None, **body: Any) -> dict[str, Any]:
        body = {"size": 0, "track_total_hits": False, "timeout": f"{READ_SECONDS}s", **body}
        with self.client() as client:
            return whole(
                client.search(
                    index=index, body=body, allow_partial_search_results=False, filter_path=parts
                )
            )

    def sort_values(self, index: str, **body: Any) -> list[list[Any]]:
        """Of each hit, and nothing else of it."""
        parts = "hits.hits.sort,timed_out,_shards.failed"
        answer = self.search(index, parts, _source=False, stored_fields="_none_", **body)
        return [hit["sort"] for hit in answer.get("hits", {}).get("hits", ())]


def whole(answer: dict[str, Any]) -> dict[str, Any]:
    """OpenSearch answers 200 although a shard failed or time ran out."""
    failures = answer.get("failures") or answer.get("_shards", {}).get("failed")
    if failures or answer.get("timed_out"):
        raise OpenSearchException(f"A partial answer: {failures or 'timed out'}")
    return answer


def cluster() -> Cluster:
    return _cluster(options(), os.getpid())


@lru_cache(maxsize=1)
def _cluster(site: Options, _process: int) -> Cluster:
    """A forked process must not share its parent's connections."""
    return Cluster(site)
