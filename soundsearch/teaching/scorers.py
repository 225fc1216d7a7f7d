"""Fit a class's scorer from its phrase, its tag and the answers so far."""

from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from classifier.encoder import ranking
from classifier.encoder.teaching import Scorer, fit_scorer
from soundsearch.engines import Index, schema
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import EVERYTHING, Among, Has, Not, all_of
from soundsearch.indexing.snapshots import tag_value
from soundsearch.models import Correction, SiteClass, database
from soundsearch.models.analysis import places
from soundsearch.models.encoder import identity, local_encoder
from soundsearch.retrieval import descriptions
from soundsearch.text import words

_TAGGED_SEEDS = 30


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
    encoder, phrase = local_encoder(), words.fold(site_class.phrase)
    if encoder is None or (vector := descriptions.vector_of(phrase)) is None:
        raise CannotTeach(
            _("Classes need the encoder on this machine. Run `python -m classifier fetch` on it.")
        )
    refused = np.array([pk for pk, is_yes in answers.entries.items() if not is_yes], np.int64)
    scope = Not(Among(schema.ENTRY, refused)) if len(refused) else EVERYTHING
    query = VectorQuery(embedding=vector, hubness=1)
    tagged = all_of(scope, Has(schema.TAG, (tag_value(site_class.tag),)))
    # People's own tag is evidence enough, so its sounds need not pass the cut-off.
    if not (site_class.tag and len(seeds := index.vectors.nearest(tagged, query, _TAGGED_SEEDS))):
        seeds = index.vectors.nearest(scope, query, ranking.SEEDS)
        seeds = seeds[seeds.scores >= ranking.cut_off(encoder, phrase)]
    return fit_scorer(vector, descriptions.centre_of(seeds), answers.yes, answers.no)
