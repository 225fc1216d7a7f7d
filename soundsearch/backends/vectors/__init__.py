"""Nearest-neighbour search. Each back end keeps a derived copy of the `Vector` rows."""

from soundsearch.backends.vectors.base import VectorIndex
from soundsearch.backends.vectors.exact import ExactIndex
from soundsearch.backends.vectors.pgvector import PgvectorIndex
from soundsearch.conf import options

__all__ = ["VectorIndex", "vector_index"]


def vector_index() -> VectorIndex:
    return PgvectorIndex() if options().VECTOR_BACKEND == "pgvector" else ExactIndex()
