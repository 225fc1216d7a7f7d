"""The search index. It is only a cache of the database, and follows the log of changes."""

from dataclasses import dataclass

from soundsearch.conf import options
from soundsearch.engines.base import Searcher, VectorIndex
from soundsearch.engines.embedded.following import local_index
from soundsearch.engines.embedded.searcher import EmbeddedSearcher
from soundsearch.engines.embedded.vectors import EmbeddedVectors
from soundsearch.engines.pgvector import Pgvector


@dataclass(frozen=True)
class Index:
    items: Searcher
    vectors: VectorIndex


def open_index(*, patient: bool = False) -> Index:
    """Up to date, for one request. Raises `Unavailable`, unless `patient` and waiting helps."""
    searcher = EmbeddedSearcher(local_index().current(patient=patient))
    is_external = options().VECTOR_BACKEND == "pgvector"
    return Index(searcher, Pgvector(searcher) if is_external else EmbeddedVectors(searcher))
