"""What a class would hold if it were published now, and what to ask about it next."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from django.http import HttpRequest

from classifier.encoder.teaching import Scorer
from soundsearch.engines import schema
from soundsearch.engines.base import Ranked, VectorQuery
from soundsearch.engines.conditions import (
    IS_LIKELY,
    IS_MOMENT,
    IS_WHOLE,
    Among,
    Flag,
    Not,
    Scored,
    all_of,
)
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Hit
from soundsearch.models import Entry, SiteClass, packed
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.filters import filters_of
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import as_viewer
from soundsearch.sources import get_source
from soundsearch.teaching.scorers import Answers, scorer_of

LEAST_ANSWERS = 5
"""With fewer, no precision is estimated."""
_SCORED, _SHOWN = 5000, 8
_SOUNDS = all_of(IS_WHOLE, Flag(schema.HAS_EMBEDDING))


@dataclass(frozen=True)
class Preview:
    scorer: Scorer
    answers: Answers
    size: int
    """The number of whole sounds."""
    moments: int
    is_approximate: bool
    precision: float | None
    best: list[Hit]
    question: Hit | None
    is_published: bool
    """Whether the published class is this very one."""


def preview(site_class: SiteClass, request: HttpRequest, skipped: list[int]) -> Preview:
    answers = Answers.of(site_class)
    with searching(request) as everything:
        scorer = scorer_of(site_class, answers, everything)
        sounds = get_source().reviewable(request)
        work = partial(_preview, site_class, scorer, answers, skipped)
        return as_viewer(everything, sounds, work)


def _preview(
    site_class: SiteClass, scorer: Scorer, answers: Answers, skipped: list[int], index: Index
) -> Preview:
    query = VectorQuery.of_words(scorer.direction)
    ranked = index.nearest(_SOUNDS, query, _SCORED).result()
    index.rely_on(ranked.entries)
    is_large = len(ranked) == _SCORED and ranked.items.scores[-1] >= scorer.threshold
    moments, has_more_moments = _moments(index, replace(query, least=scorer.threshold), answers)
    counted, scale = _sample(index, query) if is_large else (ranked.items, 1.0)
    # A whole sound's id is its entry's.
    is_open = ~np.isin(counted.ids, list(answers.entries))
    members = counted.scores[is_open & (counted.scores >= scorer.threshold)]
    confirmed = sum(answers.entries.values())
    size, precision = scale * len(members) + confirmed, None
    if len(answers.entries) >= LEAST_ANSWERS and size:
        precision = (scale * scorer.probabilities(members).sum() + confirmed) / size
    is_listed = (ranked.items.scores >= scorer.threshold) & ~answers.refused.has(ranked.entries)
    return Preview(
        scorer,
        answers,
        round(size),
        len(moments),
        is_large or has_more_moments,
        precision,
        [*map(Hit, ranked.entries[is_listed][:_SHOWN].tolist()), *moments[: _SHOWN // 2]],
        _question(ranked[~np.isin(ranked.entries, [*answers.entries, *skipped])], scorer, answers),
        site_class.published
        and site_class.applied_up_to is None
        and bytes(site_class.applied) == packed(scorer.numbers()),
    )


def _moments(index: Index, query: VectorQuery, answers: Answers) -> tuple[list[Hit], bool]:
    """Those that a search would list, the surest first, and whether there are yet more."""
    wanted = all_of(IS_MOMENT, IS_LIKELY, Not(answers.refused), filters_of(Criteria()).without())
    near = index.nearest(wanted, query, _SCORED).result().items
    listed = index.listed(near, ((near,),), max(len(near), 1))
    pairs = zip(listed.entries.tolist(), listed.items.ids.tolist(), strict=True)
    return [Hit(entry, -pk) for entry, pk in pairs], len(near) == _SCORED


def _question(open_: Ranked, scorer: Scorer, answers: Answers) -> Hit | None:
    """The likeliest until one is confirmed. Then, by turns, a middling member and a border case."""
    scores = open_.items.scores
    if not len(scores):
        return None
    aim = scorer.threshold if len(answers.entries) % 2 else (scorer.threshold + scores[0]) / 2
    place = np.abs(scores - aim).argmin() if len(answers.yes) else 0
    return Hit(int(open_.entries[place]))


def _sample(index: Index, query: VectorQuery) -> tuple[Scored, float]:
    """Sounds from all over the library, and how many each stands for."""
    count = index.count(_SOUNDS).result().total.value
    last = Entry.objects.values_list("pk", flat=True).last() or 0
    drawn = Among.of(np.flatnonzero(np.random.default_rng(0).random(last + 1) < _SCORED / count))
    sample = index.nearest(all_of(drawn, _SOUNDS), query, 2 * _SCORED).result().items
    return sample, count / max(len(sample), 1)
