"""All the moments of one recording."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.search.bm25 import TextScores
from classifier.segmentation import export
from classifier.segmentation import moments as found
from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import labels_in
from soundsearch.conf import options
from soundsearch.engines import pieces, relevance
from soundsearch.engines.conditions import (
    IS_LIKELY,
    IS_MOMENT,
    NOTHING,
    Among,
    Labels,
    all_of,
)
from soundsearch.engines.plan import Hit, Scoring
from soundsearch.labelling.moments import LOWEST_THRESHOLD, overlap
from soundsearch.models import Analysis, Moment
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.descriptions import describe, is_by_class
from soundsearch.retrieval.errors import NoSuchExample, SearchError
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.planning import BY_PROBABILITY
from soundsearch.retrieval.references import locate
from soundsearch.retrieval.results import Result, load_results
from soundsearch.retrieval.searching import searching

_MOST_MATCHES = 100


@dataclass(frozen=True)
class Timeline:
    recording: Result
    stored: list[found.Moment]
    """In time order, down to the lowest threshold."""
    threshold: float
    sample_rate: int
    query: str = ""
    matches: list[found.Moment] = field(default_factory=list)
    """The stretches that sound like the query, the best first."""

    @property
    def moments(self) -> list[found.Moment]:
        return [moment for moment in self.stored if moment.probability >= self.threshold]

    def export(self, format: str) -> str:
        if format not in export.FORMATS:
            raise SearchError("export", _("Choose one of: {}.").format(", ".join(export.FORMATS)))
        return export.FORMATS[format].write(self.moments, self.sample_rate)


def timeline(
    sound: Any,
    *,
    request: HttpRequest | None = None,
    threshold: float | str | None = None,
    query: str = "",
) -> Timeline:
    """Takes a sound or its id. A hidden one raises `NoSuchExample`, as a missing one does."""
    hits = [Hit(hit.entry_id) for hit in locate([sound], request)]
    recording = next(iter(load_results(hits)), None)
    if recording is None:
        raise NoSuchExample("sound", _("There is no such sound."))
    rows = (
        Moment.objects.filter(entry=hits[0].entry_id, within=None)
        .exclude(label="")
        .order_by("start")
    )
    rate = Analysis.objects.filter(pk=hits[0].entry_id).values_list("sample_rate", flat=True)
    return Timeline(
        recording,
        [found.Moment(*row) for row in rows.values_list("start", "end", "label", "probability")],
        _threshold(threshold),
        rate.first() or 44_100,
        query,
        _matches(hits[0].entry_id, query, request) if query.strip() else [],
    )


def _matches(entry_id: int, text: str, request: HttpRequest | None) -> list[found.Moment]:
    words = Words.of(parse(Criteria(text).query))
    own, spans = all_of(Among.of([entry_id]), IS_MOMENT), pieces.Spans({})
    # All the moments share the recording's text, so that neither scores nor excludes any of them.
    description = replace(describe(words), allowed=words.not_in_excluded_class)
    with searching(request) as index:
        if description.vectors and not is_by_class(words):
            pool = relevance.gather(index, description, how := Scoring(own), NOTHING)
            no_text = TextScores.of_relevance(np.zeros(len(pool.ranked)))
            scored = relevance.score(pool, description, how, no_text)
            spans, results = (
                pieces.joined(scored, LONG_SECONDS),
                scored.items[scored.scores.by_sound],
            )
            ranked = index.top(all_of(results, spans.listed), ((results,),), _MOST_MATCHES)
        else:
            labels = Labels(labels_in(name) if (name := words.query.heard) else ())
            ranked = index.top(all_of(own, labels, IS_LIKELY), BY_PROBABILITY, _MOST_MATCHES)
        ids = ranked.result().items.ids.tolist()
    hits = [Hit(entry_id, -pk, pieces=spans.pieces.get(pk, ())) for pk in ids]
    kept: list[found.Moment] = []
    for result in load_results(hits):
        moment = found.Moment(
            result.start or 0, result.end or 0, result.label or "", result.probability or 0
        )
        if not any(overlap(moment, other) > 0.1 for other in kept):
            kept.append(moment)
    return kept


def _threshold(value: float | str | None) -> float:
    if value is None or value == "":
        return options().MOMENT_THRESHOLD
    with suppress(ValueError):
        if 0 <= float(value) <= 1:
            return max(float(value), LOWEST_THRESHOLD)
    raise SearchError("threshold", _("Give a threshold from 0 to 1."))
