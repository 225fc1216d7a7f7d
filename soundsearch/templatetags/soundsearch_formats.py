"""Filters for the app's own templates."""

import math

from django import template
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from soundsearch.retrieval import Result
from soundsearch.retrieval.counting import Count
from soundsearch.text.vocabulary import CLASSES, SoundClass
from soundsearch.views.links import Links

register = template.Library()


@register.filter
def sound_class(name: str | None) -> SoundClass | None:
    return CLASSES.get(name or "")


@register.filter
def bars(peaks: bytes, count: int = 150) -> str:
    """An SVG path of `count` vertical strokes, in a box `count` wide and 100 high."""
    path = []
    for bar in range(count if peaks else 0):
        peak = max(peaks[bar * len(peaks) // count : (bar + 1) * len(peaks) // count], default=0)
        half = max(1, round(50 * (peak / 255) ** 0.8))
        path.append(f"M{bar}.5 {50 - half}v{2 * half}")
    return "".join(path)


@register.filter
def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


@register.filter
def clock_up(seconds: float) -> str:
    """For the end of a moment, so that a short one does not read "3:12 to 3:12"."""
    return clock(math.ceil(seconds))


@register.filter
def length_of_time(seconds: float) -> str:
    if seconds >= 60:
        return clock(seconds)
    return _("%s s") % number_format(seconds, 2 if seconds < 1 else 1)


@register.filter
def percent(probability: float) -> str:
    """A probability under 1 is never shown as 100%."""
    return _("%d%%") % (100 if probability == 1 else min(round(100 * probability), 99))


@register.filter
def tally(count: Count) -> str:
    return number_format(count.value, force_grouping=True) + "+" * count.capped


@register.filter
def alike(distance: float) -> str:
    return _("%d%%") % round(100 * max(1 - distance, 0))


@register.simple_tag
def feedback(links: Links, name: str, result: Result) -> dict[str, object]:
    reference = result.reference
    return {"url": links.marking(name, reference), "marked": reference in links.marks(name)}
