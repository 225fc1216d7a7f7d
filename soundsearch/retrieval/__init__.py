"""Search: read the query, pick and rank what the viewer may see, and load one page of it."""

from soundsearch.retrieval.errors import NoSuchExample, NotAnalysed, SearchError, SearchUnavailable
from soundsearch.retrieval.exporting import export, query_vector
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.paging import Results
from soundsearch.retrieval.reranking import rerank
from soundsearch.retrieval.results import Result
from soundsearch.retrieval.searching import search, similar
from soundsearch.retrieval.suggestions import suggest
from soundsearch.retrieval.tags import suggest_tags
from soundsearch.retrieval.timelines import Timeline, timeline

__all__ = [
    "NoSuchExample",
    "NotAnalysed",
    "Page",
    "Result",
    "Results",
    "SearchError",
    "SearchUnavailable",
    "Timeline",
    "export",
    "query_vector",
    "rerank",
    "search",
    "similar",
    "suggest",
    "suggest_tags",
    "timeline",
]
