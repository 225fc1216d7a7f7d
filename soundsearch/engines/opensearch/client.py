"""Talk to the cluster, and turn every way in which it can fail into a quick `Unavailable`."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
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
_HITS = ("hits.hits.sort", "hits.hits.matched_queries", "hits.total", "terminated_early")
_PARTS = ",".join(
    f"responses.{part}"
    for part in (*_HITS, "aggregations", "suggest", "error", "timed_out", "_shards.failed")
)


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
        self._resting_until = self.failed_at = 0.0

    @contextmanager
    def client(self, *, is_first: bool = False) -> Iterator[OpenSearch]:
        """If the check that begins a search gets no answer, other searches fail for a moment."""
        message = _("The search engine is not answering. Please try again in a minute.")
        if is_first and time.monotonic() < self._resting_until:
            raise Unavailable(message)
        try:
            yield self._client
        except OpenSearchException as error:
            if "too_many_" in repr(error.args) and "clauses" in repr(error.args):
                raise TooManyTerms from error
            logger.warning("OpenSearch failed: %.500s", error)
            self.failed_at = time.monotonic()
            if is_first and isinstance(error, NoConnection):
                self._resting_until = time.monotonic() + _REST_SECONDS
            raise Unavailable(message) from error

    def search(self, index: str, bodies: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """Several searches in one request."""
        usual = {"size": 0, "track_total_hits": False, "timeout": f"{READ_SECONDS}s"}
        lines = [line for body in bodies for line in ({"index": index}, usual | body)]
        with self.client() as client:
            answers = client.msearch(body=lines, filter_path=_PARTS)["responses"]
            return list(map(whole, answers))


def whole(answer: dict[str, Any]) -> dict[str, Any]:
    """OpenSearch answers 200 although a shard failed or time ran out."""
    failures = (
        answer.get("error") or answer.get("failures") or answer.get("_shards", {}).get("failed")
    )
    if failures or answer.get("timed_out"):
        raise OpenSearchException(f"A partial answer: {failures or 'timed out'}")
    return answer


def cluster() -> Cluster:
    return _cluster(options(), os.getpid())


@lru_cache(maxsize=1)
def _cluster(site: Options, _process: int) -> Cluster:
    """A forked process must not share its parent's connections."""
    return Cluster(site)
