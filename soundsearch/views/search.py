"""The search page."""

import math
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from soundsearch.conf import options
from soundsearch.retrieval import NotAnalysed, Page, SearchError, search
from soundsearch.retrieval.counting import ANY, Count
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.forms import SearchForm
from soundsearch.retrieval.query import Mode
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views.chips import Chips
from soundsearch.views.layout import base_template
from soundsearch.views.links import EXAMPLE_PARAMETERS, Links

_LENGTHS = (1, 5, 20, 60)


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    form, links = SearchForm(request.GET), Links(request.GET)
    is_comparing = bool(request.GET.get("compare"))
    try:
        page = form.search(request, sounds_like=not is_comparing)
    except NotAnalysed as error:
        return message_page(
            request, str(error), 202 if error.pending else 200, waiting=error.pending
        )
    except SearchError as error:
        label = form.fields[error.parameter].label
        return message_page(request, f"{label}: {error}" if label else str(error), error.status)
    criteria = page.criteria
    is_front = criteria.ids is None and not any(
        [criteria.query, criteria.event, criteria.kind, page.by_example]
    )
    context: dict[str, Any] = _frame(request) | {
        "page": page,
        "is_front": is_front,
        "mode": page.reading.mode.value,
        "heard": CLASSES.get(page.reading.heard or criteria.kind or ""),
        "chips": Chips(page, links),
        "lengths": _lengths(page),
        "carried": links.carried(
            "ranking", "compare", "page_size", "ids", "moments", *EXAMPLE_PARAMETERS
        ),
        "narrowed_by": {n: CLASSES[v] for n in ("event", "kind") if (v := form.cleaned_data[n])},
        "urls": _urls(page, links),
        "other_matches": _other_matches(page),
    }
    if is_comparing and not (is_front or page.by_example or page.reading.mode is Mode.BASELINE):
        context["baseline"] = baseline = _baseline(request, form, page)
        if baseline.has_next:
            context["urls"]["next"] = links.to(page=criteria.page + 1)
    response = render(request, "soundsearch/search.html", context)
    if criteria.example:
        add_never_cache_headers(response)
    return response


def message_page(
    request: HttpRequest, message: str, status: int, *, waiting: bool = False
) -> HttpResponse:
    context = _frame(request) | {"message": message, "waiting": waiting}
    response = render(request, "soundsearch/search.html", context, status=status)
    add_never_cache_headers(response)
    if waiting and request.GET.get("example"):
        response["Refresh"] = "1"
    return response


def _frame(request: HttpRequest) -> dict[str, Any]:
    links = Links(request.GET)
    return {
        "soundsearch_base": base_template(),
        "query": request.GET.get("query", ""),
        "max_query_length": MAX_QUERY_LENGTH,
        "links": links,
        "limits": options(),
        "example_action": f"{reverse('soundsearch:example')}?{urlencode(links.current)}",
    }


def _urls(page: Page, links: Links) -> dict[str, str | None]:
    criteria, reading = page.criteria, page.reading
    last = criteria.page if page.results else max(1, math.ceil(page.count / criteria.size))
    return {
        "previous": links.to(page=min(criteria.page - 1, last)) if page.has_previous else None,
        "next": links.to(page=criteria.page + 1) if page.has_next else None,
        "literal": links.to(literal=1),
        "interpreted": links.to(literal=None, ranking=None),
        "any_length": links.to(max_duration="any"),
        "other_matches": links.to(query=reading.text, event=None, literal=1, compare=None),
        "compare": links.to(compare=1, ranking=None),
        "single": links.to(compare=None),
        "moments": links.to(moments=0 if criteria.moments else None),
        "without_example": links.by_example(),
        "without_feedback": links.to(more=None, less=None),
    }


def _lengths(page: Page) -> list[tuple[str, bool]]:
    chosen, usual = page.criteria.shorter_than, options().MAX_DURATION or math.inf
    return [
        ("any" if seconds == math.inf else f"{seconds:g}", seconds == chosen)
        for seconds in sorted({*_LENGTHS, chosen, usual, math.inf})
    ]


def _other_matches(page: Page) -> Count | None:
    """Once the class's own matches run out: how many more sounds have the words."""
    if page.reading.mode is not Mode.CLASS or not page.reading.required or page.has_next:
        return None
    everything = page.classes[ANY]
    return Count(max(everything.value - page.count, 0), everything.capped)


def _baseline(request: HttpRequest, form: SearchForm, page: Page) -> Page:
    """What a text engine would make of the same words, with a chip's class as one of them."""
    event = page.criteria.event
    query = f"{page.reading.text} {event}".strip() if event else page.criteria.query
    changes: dict[str, Any] = {"query": query[:MAX_QUERY_LENGTH], "event": None, "ranking": "text"}
    return search(request=request, **form.filters() | changes)
