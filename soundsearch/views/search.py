"""The search page."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import render
from django.urls import NoReverseMatch, reverse
from django.utils.cache import add_never_cache_headers, patch_cache_control
from django.views.decorators.http import require_safe

from classifier.search.query import Mode
from classifier.taxonomy import LABELS
from soundsearch.conf import options
from soundsearch.engines.index import Count
from soundsearch.models.encoder import local_encoder
from soundsearch.retrieval import NotAnalysed, Page, SearchError, search, suggest
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH, facet_fields, field_parameters
from soundsearch.retrieval.forms import SearchForm
from soundsearch.sources import fields, get_source
from soundsearch.text.vocabulary import CLASSES
from soundsearch.views import empty, facets
from soundsearch.views.categories import branches
from soundsearch.views.chips import Chips, has_typed_class
from soundsearch.views.layout import base_template
from soundsearch.views.links import EXAMPLE_PARAMETERS, Links, page_parameters

_RETRY_SECONDS = "10"


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    return results_page(request, page_parameters(request.GET))


@require_safe
def suggestions(request: HttpRequest) -> HttpResponse:
    """For the page's script. Unlike the API, this serves everyone whom the page serves."""
    try:
        found = suggest(request.GET.get("query", ""), request=request)
    except SearchError:
        found = []
    response = JsonResponse({"suggestions": found})
    patch_cache_control(response, private=True)
    return response


def results_page(
    request: HttpRequest, parameters: QueryDict, problem: str = "", status: int = 200
) -> HttpResponse:
    """With a `problem`, that is shown above the results."""
    form, links = SearchForm(parameters), Links(parameters)
    try:
        page = form.search(request, facets=list(facet_fields()))
    except NotAnalysed as error:
        if error.pending:
            return message_page(request, str(error), 202, waiting=True)
        return results_page(
            request, _changed(parameters, dict.fromkeys(EXAMPLE_PARAMETERS)), str(error)
        )
    except SearchError as error:
        label = getattr(form.fields.get(error.parameter), "label", None)
        return message_page(request, f"{label}: {error}" if label else str(error), error.status)
    context: dict[str, Any] = {**_frame(parameters), **_about(page, links), "problem": problem}
    context["correction_url"] = _correction_url(request)
    criteria = page.criteria

    def count(**changes: Any) -> int:
        return (
            SearchForm(_changed(parameters, {"page": None, "facets": None, **changes}))
            .search(request)
            .count
        )

    can_compare = not (context["is_front"] or page.by_example or page.reading.mode is Mode.BASELINE)
    if parameters.get("compare") and can_compare:
        context["baseline"] = baseline = _baseline(request, form, page)
        if baseline.has_next:
            context["urls"]["next"] = links.to(page=criteria.page + 1)
    elif not (page.results or context["is_front"]):
        context["reasons"] = empty.reasons(page, links, context["active"], count)
    response = render(request, "soundsearch/search.html", context, status=status)
    if criteria.example or problem:
        add_never_cache_headers(response)
    return response


def message_page(
    request: HttpRequest, message: str, status: int, *, waiting: bool = False
) -> HttpResponse:
    context = _frame(page_parameters(request.GET))
    context |= {"message": message, "waiting": waiting}
    if status != 202:  # A bad parameter must not follow the visitor into the next search.
        context["carried"] = []
    response = render(request, "soundsearch/search.html", context, status=status)
    add_never_cache_headers(response)
    if status == 503:
        response["Retry-After"] = _RETRY_SECONDS
    return response


def _correction_url(request: HttpRequest) -> str | None:
    """For a moderator, where to correct a result, if the site has the app's admin pages."""
    if getattr(getattr(request, "user", None), "is_staff", False) and get_source().can_moderate(
        request
    ):
        with suppress(NoReverseMatch):
            return reverse("admin:soundsearch_correct")
    return None


def _changed(parameters: QueryDict, changes: dict[str, Any]) -> QueryDict:
    changed = parameters.copy()
    for name, value in changes.items():
        changed.setlist(
            name, value if isinstance(value, list) else [] if value is None else [str(value)]
        )
        if not changed.getlist(name):
            del changed[name]
    return changed


def _frame(parameters: QueryDict) -> dict[str, Any]:
    links = Links(parameters)
    return {
        "soundsearch_base": base_template(),
        "query": parameters.get("query", ""),
        "max_query_length": MAX_QUERY_LENGTH,
        "links": links,
        "carried": links.carried("query"),
        "limits": options(),
        "example_action": reverse("soundsearch:example") + links.query_string(),
    }


def _about(page: Page, links: Links) -> dict[str, Any]:
    criteria, active = page.criteria, facets.active_filters(page, links)
    is_front = not (criteria.query or active or page.by_example or criteria.sort or criteria.group)
    bounds = [name for name, field in field_parameters().items() if name != field.name]
    shown = () if is_front else ("max_duration", "sort", "group", *bounds)
    return {
        "page": page,
        "is_front": is_front,
        "hears": is_front and local_encoder() is not None,
        "mode": page.reading.mode.value,
        "heard": CLASSES.get(page.reading.heard or criteria.kind or ""),
        "categories": branches(page, links, in_full=is_front),
        "chips": Chips(page, links),
        "facets": facets.facets(page, links),
        "active": active,
        "marks": facets.marks(page, links),
        "lengths": facets.lengths(page),
        "sort_orders": facets.sort_orders(),
        "groups": [field for field in fields.declared().values() if field.kind == "group"],
        "group": fields.declared().get(criteria.group or ""),
        "carried": links.carried("query", *shown),
        "urls": _urls(page, links),
        "other_matches": _other_matches(page),
        "further_moments": _further_moments(page),
    }


def _urls(page: Page, links: Links) -> dict[str, str | None]:
    criteria = page.criteria
    return {
        "previous": links.to(page=criteria.page - 1)
        if page.has_previous and page.results
        else None,
        "next": links.to(page=criteria.page + 1) if page.has_next else None,
        "literal": links.to(literal=1),
        "as_typed": links.to(as_typed=1),
        "alternative": links.to(query=page.alternative, as_typed=None),
        "interpreted": links.to(literal=None, ranking=None),
        "any_length": links.to(max_duration="any"),
        "other_matches": links.to(query=page.reading.text, event=None, compare=None)
        if criteria.event
        else links.to(query=page.reading.text, literal=1, compare=None),
        "compare": links.to(compare=1, ranking=None),
        "single": links.to(compare=None),
        "moments": links.to(moments=0),
        "without_example": links.by_example(),
        "without_feedback": links.to(more=None, less=None),
    }


def _other_matches(page: Page) -> Count | None:
    """Once the class's own matches run out: how many more sounds have the words."""
    is_narrowed = page.criteria.event or has_typed_class(page)
    if not (is_narrowed and page.reading.required and page.results) or page.has_next:
        return None
    everything = page.classes[""]
    return Count(max(everything.value - page.count, 0), everything.approximate)


def _further_moments(page: Page) -> int:
    """A list has only a few results of one recording, and each class has a few of its own."""
    criteria, whole = page.criteria, page.classes[""]
    if (
        criteria.group
        or criteria.event
        or criteria.kind
        or whole.approximate
        or whole != page.total
    ):
        return 0
    return max(sum(page.classes[label].value for label in LABELS) - whole.value, 0)


def _baseline(request: HttpRequest, form: SearchForm, page: Page) -> Page:
    """What a text engine would make of the same words, with a chip's class as one of them."""
    event = page.criteria.event
    query = f"{page.reading.text} {event}".strip() if event else page.criteria.query
    changes: dict[str, Any] = {"query": query[:MAX_QUERY_LENGTH], "event": None, "ranking": "text"}
    return search(request=request, **form.filters() | changes)
