"""A search from top to bottom: parse, resolve, plan, execute and load."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections
from django.db.transaction import TransactionManagementError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from soundsearch.engines import open_index
from soundsearch.engines.base import TooManyTerms, Unavailable
from soundsearch.engines.execution import execute
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Answer, Plan
from soundsearch.indexing.sync import follow_host_now
from soundsearch.models import database
from soundsearch.query_files import storage
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import NotAnalysed, Refused, SearchError, SearchUnavailable
from soundsearch.retrieval.loading import load
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.parsing import parse_search
from soundsearch.retrieval.planning import plan_of
from soundsearch.retrieval.resolving import Resolved, resolve
from soundsearch.retrieval.similarity import example_of
from soundsearch.retrieval.visibility import as_visitor


def search(query: str = "", *, request: HttpRequest | None = None, **filters: Any) -> Page:
    """One page of the sounds that the viewer of `request`, or else anyone, may see.

    The filters are the fields of `Criteria`, and the host's. A bad one raises `SearchError`.
    """
    criteria = Criteria.of(query, filters)
    with searching(request) as everything:
        parsed, example = parse_search(criteria), example_of(criteria, request)

        def answer(index: Index) -> tuple[Resolved, Plan, Answer]:
            resolved = resolve(parsed, criteria, index)
            plan = plan_of(criteria, parsed, resolved, example)
            return resolved, plan, execute(index, plan)

        found = as_visitor(everything, request, answer, criteria.within)
    return load(criteria, parsed, example, *found)


def similar(
    example: Any, *, request: HttpRequest | None = None, wait: float = 30, **filters: Any
) -> Page:
    """Search by a sound, its id, or an open binary file, with any filters of `search`.

    A file goes to a worker. After `wait` seconds without an answer, this raises `NotAnalysed`.
    """
    if not hasattr(example, "read"):
        return search(request=request, similar_to=example, **filters)
    if connections[database()].in_atomic_block:
        raise TransactionManagementError("A worker cannot see a file sent inside a transaction.")
    try:
        upload, deadline = storage.submit(example, request), time.monotonic() + wait
    except storage.Refused as error:
        raise Refused(str(error), error.status) from error
    while True:
        try:
            return search(request=request, example=upload.pk, **filters)
        except NotAnalysed as error:
            if not error.pending or time.monotonic() > deadline:
                raise
        time.sleep(0.1)


@contextmanager
def searching(request: HttpRequest | None) -> Iterator[Index]:
    """The index of every sound. Only without a request does it wait for a long build."""
    follow_host_now()
    try:
        yield open_index(patient=request is None)
    except Unavailable as error:
        raise SearchUnavailable("detail", str(error)) from error
    except TooManyTerms as error:
        raise SearchError("query", _("Use fewer words.")) from error
