"""Fit a class's scorer from its phrase, its tag and the answers so far."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from classifier.encoder.teaching import Scorer, fit_scorer
from classifier.models.similarity import unit
from classifier.search import scoring, words
from soundsearch.engines import Index, schema
from soundsearch.engines.conditions import EVERYTHING, Among, Has, Not, all_of
from soundsearch.indexing.snapshots import tag_value
from soundsearch.models import Correction, SiteClass, database
from soundsearch.models.analysis import places
from soundsearch.models.encoder import identity
from soundsearch.retrieval.candidates import Gatherer, Pool
from soundsearch.retrieval.descriptions import vector_of

_TRIED = 100


class CannotTeach(Exception):
    """The message says why, and is fit to show to a moderator."""


@dataclass(frozen=True)
class Answers:
    entries: dict[int, bool]
    yes: np.ndarray
    no: np.ndarray
    """The places of those that have an embedding."""

    @classmethod
    def of(cls, site_class: SiteClass) -> "Answers":
        given = Correction.objects.using(database()).filter(site_class=site_class, active=True)
        columns = ("entry", "label", "entry__vector__embedding_space", "entry__vector__embedding")
        rows, space = list(given.exclude(entry=None).values_list(*columns)), identity().space
        yes, no = (
            places(data for _, label, own, data in rows if (label, own) == (answer, space))
            for answer in ("yes", "no")
        )
        return cls({row[0]: row[1] == "yes" for row in rows}, yes, no)


def scorer_of(site_class: SiteClass, answers: Answers, index: Index) -> Scorer:
    if (vector := vector_of(words.fold(site_class.phrase))) is None:
        raise CannotTeach(
            _("Classes need the encoder on this machine. Run `python -m classifier fetch` on it.")
        )
    refused = np.array([pk for pk, is_yes in answers.entries.items() if not is_yes], np.int64)
    scope = Not(Among(schema.ENTRY, refused)) if len(refused) else EVERYTHING
    gatherer, tagged = Gatherer(index, None), Has(schema.TAG, (tag_value(site_class.tag),))
    # People's own tag is evidence enough, so its sounds need not be like the phrase.
    found = (
        gatherer.described(all_of(scope, tagged), vector, _TRIED, -np.inf) if site_class.tag else []
    )
    if not any(len(each.sounds) for each in found):
        found = gatherer.described(scope, vector, _TRIED, scoring.LEAST_SEED)
    candidates = Pool.of(index, found).candidates(by_sound=True)
    first = candidates.similarities(vector) - candidates.moment_costs
    seeds = scoring.pick_seeds(candidates, first, candidates.is_embedded)
    return fit_scorer(vector, unit(seeds.mean) if seeds else None, answers.yes, answers.no)
