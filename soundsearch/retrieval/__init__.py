"""Search: read the query, pick and rank what the viewer may see, and load one page of it."""

from soundsearch.retrieval.criteria import SearchError
from soundsearch.retrieval.results import Page, Result
from soundsearch.retrieval.searching import search

__all__ = ["Page", "Result", "SearchError", "search"]
