"""A recording's timeline, and its exports."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from classifier.segmentation.export import FORMATS
from classifier.segmentation.moments import Moment
from soundsearch.labelling.moments import LOWEST_THRESHOLD
from soundsearch.models import State
from soundsearch.retrieval import NotAnalysed, SearchError, Timeline, timeline
from soundsearch.retrieval.references import locate
from soundsearch.retrieval.results import load_results
from soundsearch.views.layout import base_template
from soundsearch.views.search import message_page

_MAX_REGIONS = 1000
_NAME_ROWS = (12, 26, 40)
_NAME_PERCENT = 10


@dataclass(frozen=True)
class Region:
    moment: Moment
    left: float
    width: float
    name_at: int | None
    """The offset of the moment's name in pixels, or None if there is no room for it."""


@require_safe
def timeline_page(request: HttpRequest, key: str) -> HttpResponse:
    try:
        found = timeline(
            key,
            request=request,
            threshold=request.GET.get("threshold"),
            query=request.GET.get("query", ""),
        )
        if name := request.GET.get("export"):
            return export_response(found, name)
    except SearchError as error:
        return message_page(request, str(error), error.status)
    context = {
        "soundsearch_base": base_template(),
        **timeline_context(found, _moment_at(request, key)),
    }
    return render(request, "soundsearch/timeline.html", context)


def _moment_at(request: HttpRequest, key: str) -> Moment | None:
    """The moment that a result's link points to."""
    hits = locate([f"{key}@{request.GET['at']}"], request) if "at" in request.GET else []
    for result in load_results(hits):
        if result.start is not None and result.end is not None:
            return Moment(result.start, result.end, result.label or "", result.probability or 0)
    return None


def export_response(found: Timeline, name: str) -> HttpResponse:
    text = found.export(name)
    if found.recording.state == State.PENDING and not found.recording.peaks:
        raise NotAnalysed("export", _("This sound has not been analysed yet."), pending=True)
    filename = f"{slugify(found.recording.title)[:80] or 'sound'}-moments.{FORMATS[name].suffix}"
    response = HttpResponse(text, f"{FORMATS[name].media_type}; charset=utf-8")
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    return response


def timeline_context(found: Timeline, chosen: Moment | None = None) -> dict[str, Any]:
    duration = found.recording.duration or 1
    names: list[list[float]] = [[] for _row in _NAME_ROWS]
    regions = []
    # Likeliest first, so that those keep their names and their place on a crowded timeline.
    for moment in sorted(found.stored, key=lambda moment: -moment.probability)[:_MAX_REGIONS]:
        left, name_at = 100 * moment.start / duration, None
        for height, taken in zip(_NAME_ROWS, names, strict=True):
            if all(abs(left - other) > _NAME_PERCENT for other in taken):
                taken.append(left)
                name_at = height
                break
        regions.append(_region(moment, duration, name_at))
    return {
        "timeline": found,
        "result": found.recording,
        "regions": sorted(regions, key=lambda region: region.left),
        "matches": [_region(moment, duration) for moment in found.matches],
        "chosen": chosen and _region(chosen, duration),
        "left_out": len(found.stored) - len(regions),
        "ticks": [duration * quarter / 4 for quarter in range(5)],
        "lowest_threshold": LOWEST_THRESHOLD,
    }


def _region(moment: Moment, duration: float, name_at: int | None = None) -> Region:
    left, width = 100 * moment.start / duration, max(100 * moment.duration / duration, 0.2)
    return Region(moment, left, width, name_at)
