"""All the moments of one recording."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.segmentation import export
from classifier.segmentation import moments as found
from soundsearch.conf import options
from soundsearch.labelling.moments import LOWEST_THRESHOLD
from soundsearch.models import Analysis, Moment
from soundsearch.retrieval.errors import NoSuchExample, SearchError
from soundsearch.retrieval.references import locate
from soundsearch.retrieval.results import Hit, Result, load_results


@dataclass(frozen=True)
class Timeline:
    recording: Result
    stored: list[found.Moment]
    """In time order, down to the lowest threshold."""
    threshold: float
    sample_rate: int

    @property
    def moments(self) -> list[found.Moment]:
        return [moment for moment in self.stored if moment.probability >= self.threshold]

    def export(self, format: str) -> str:
        if format not in export.FORMATS:
            raise SearchError("export", _("Choose one of: {}.").format(", ".join(export.FORMATS)))
        return export.FORMATS[format].write(self.moments, self.sample_rate)


def timeline(
    sound: Any, *, request: HttpRequest | None = None, threshold: float | str | None = None
) -> Timeline:
    """Takes a sound or its id. A hidden one raises `NoSuchExample`, as a missing one does."""
    hits = [Hit(hit.entry_id) for hit in locate([sound], request)]
    recording = next(iter(load_results(hits)), None)
    if recording is None:
        raise NoSuchExample("sound", _("There is no such sound."))
    rows = Moment.objects.filter(entry=hits[0].entry_id).exclude(label="").order_by("start")
    rate = Analysis.objects.filter(pk=hits[0].entry_id).values_list("sample_rate", flat=True)
    return Timeline(
        recording,
        [found.Moment(*row) for row in rows.values_list("start", "end", "label", "probability")],
        _threshold(threshold),
        rate.first() or 44_100,
    )


def _threshold(value: float | str | None) -> float:
    if value is None or value == "":
        return options().MOMENT_THRESHOLD
    with suppress(ValueError):
        if 0 <= float(value) <= 1:
            return max(float(value), LOWEST_THRESHOLD)
    raise SearchError("threshold", _("Give a threshold from 0 to 1."))
