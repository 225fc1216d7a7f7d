"""What a class would hold if it were published now, and what to ask about it next."""

from dataclasses import dataclass

import numpy as np
from django.http import HttpRequest

from classifier.encoder.teaching import Scorer
from soundsearch.engines import Index, schema
from soundsearch.engines.base import Ranked, VectorQuery
from soundsearch.engines.conditions import Among, Flag, Not, Scored, all_of
from soundsearch.models import SiteClass, packed
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.filters import filters_of
from soundsearch.retrieval.listing import Listing
from soundsearch.retrieval.results import Hit
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import Viewer
from soundsearch.sources import get_source
from soundsearch.teaching.scorers import Answers, scorer_of

LEAST_ANSWERS = 5
"""With fewer, no precision is estimated."""
_SCORED, _SHOWN = 5000, 8
_SOUNDS = all_of(Not(Flag(schema.MOMENT)), Flag(schema.HAS_EMBEDDING))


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
    viewer = Viewer(request, sounds=get_source().reviewable(request))
    with searching(request) as index:
        scorer = scorer_of(site_class, answers, index)
        query = VectorQuery(embedding=scorer.direction, hubness=1)
        near = index.vectors.nearest(_SOUNDS, query, _SCORED)
        ranked = Listing(index.items, viewer, near, ((near,),), len(near)).results()
        is_large = len(near) >= _SCORED and near.scores.min() >= scorer.threshold
        refused = np.array([pk for pk, is_yes in answers.entries.items() if not is_yes], np.int64)
        moments, has_more_moments = _moments(index, viewer, query, scorer, refused)
        counted, scale = _sample(index, viewer, query) if is_large else (ranked.items, 1.0)
    # A whole sound's id is its entry's.
    is_open = ~np.isin(counted.ids, list(answers.entries))
    members = counted.scores[is_open & (counted.scores >= scorer.threshold)]
    confirmed = sum(answers.entries.values())
    size, precision = scale * len(members) + confirmed, None
    if len(answers.entries) >= LEAST_ANSWERS and size:
        precision = (scale * scorer.probabilities(members).sum() + confirmed) / size
    is_listed = (ranked.items.scores >= scorer.threshold) & ~np.isin(ranked.entries, refused)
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


def _moments(
    index: Index, viewer: Viewer, query: VectorQuery, scorer: Scorer, refused: np.ndarray
) -> tuple[list[Hit], bool]:
    """Those that a search would list, the surest first, and whether there are yet more."""
    usual = filters_of(Criteria(), None).values()
    wanted = all_of(Flag(schema.MOMENT), Flag(schema.LIKELY), Not(Among(schema.ENTRY, refused)))
    near = index.vectors.nearest(all_of(wanted, *usual), query, _SCORED)
    near = near[near.scores >= scorer.threshold]
    listed = Listing(index.items, viewer, near, ((near,),), max(len(near), 1)).results()
    pairs = zip(listed.entries.tolist(), listed.items.ids.tolist(), strict=True)
    return [Hit(entry, -pk) for entry, pk in pairs], len(near) >= _SCORED


def _question(open_: Ranked, scorer: Scorer, answers: Answers) -> Hit | None:
    """The likeliest until one is confirmed. Then, by turns, a middling member and a border case."""
    scores = open_.items.scores
    if not len(scores):
        return None
    aim = scorer.threshold if len(answers.entries) % 2 else (scorer.threshold + scores[0]) / 2
    place = np.abs(scores - aim).argmin() if len(answers.yes) else 0
    return Hit(int(open_.entries[place]))


def _sample(index: Index, viewer: Viewer, query: VectorQuery) -> tuple[Scored, float]:
    """Sounds from all over the library, and how many each stands for."""
    bucket = index.items.count(_SOUNDS, _SCORED)
    seen = Among(schema.SOUND, bucket.sample[viewer.sees(bucket.sample)])
    sample = index.vectors.nearest(all_of(seen, _SOUNDS), query, _SCORED)
    return sample, bucket.count / len(bucket.sample)
