"""Search: read the query, pick and rank what the viewer may see, and load one page of it."""

from soundsearch.retrieval.errors import NoSuchExample, NotAnalysed, SearchError
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.results import Result
from soundsearch.retrieval.searching import search, similar
from soundsearch.retrieval.timelines import Timeline, timeline

__all__ = [
    "NoSuchExample",
    "NotAnalysed",
    "Page",
    "Result",
    "SearchError",
    "Timeline",
    "search",
    "similar",
    "timeline",
]
