"""All the results of a search, as a sequence that fetches only what is asked of it."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest

from soundsearch.conf import MAX_PAGE_SIZE
from soundsearch.retrieval.criteria import MAX_RESULTS
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.results import Result
from soundsearch.retrieval.searching import search


class Results:
    """For Django's `Paginator`. It takes what `search` takes, apart from the page and its size."""

    def __init__(self, query: str = "", *, request: HttpRequest | None = None, **filters: Any):
        self._query, self._filters = query, {"request": request, **filters}

    @cached_property
    def first_page(self) -> Page:
        """It has the counts and the facets."""
        return search(self._query, **self._filters, page_size=1)

    def __len__(self) -> int:
        return min(self.first_page.count, MAX_RESULTS)

    def __getitem__(self, wanted: int | slice) -> Any:
        if isinstance(wanted, int):
            number = range(len(self))[wanted]
            return self[number : number + 1][0]
        start, stop, step = wanted.indices(len(self))
        results: list[Result] = []
        for first in range(start, stop, MAX_PAGE_SIZE):
            size = min(MAX_PAGE_SIZE, stop - first)
            results += search(self._query, **self._filters, start=first, page_size=size).results
        return results[::step]
