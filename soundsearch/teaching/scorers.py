"""Fit a class's scorer from its phrase, its tag and the answers so far."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from classifier.encoder.embeddings import Embeddings
from classifier.encoder.teaching import Scorer, fit_scorer
from classifier.models.similarity import unit
from classifier.search import scoring, words
from soundsearch.engines import schema
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import NOTHING, Among, Has, Not, all_of
from soundsearch.engines.index import Index
from soundsearch.engines.relevance import Pool
from soundsearch.indexing.snapshots import tag_value
from soundsearch.models import Correction, SiteClass, database
from soundsearch.models.analysis import embeddings
from soundsearch.models.encoder import identity
from soundsearch.retrieval.descriptions import vector_of

_TRIED = 100


class CannotTeach(Exception):
    """The message says why, and is fit to show to a moderator."""


@dataclass(frozen=True)
class Answers:
    entries: dict[int, bool]
    yes: Embeddings
    no: Embeddings
    """Of those that have an embedding."""

    @property
    def refused(self) -> Among:
        return Among.of([pk for pk, is_yes in self.entries.items() if not is_yes])

    @classmethod
    def of(cls, site_class: SiteClass) -> "Answers":
        given = Correction.objects.using(database()).filter(site_class=site_class, active=True)
        columns = ("entry", "label", "entry__vector__embedding_space", "entry__vector__embedding")
        rows, space = list(given.exclude(entry=None).values_list(*columns)), identity().space
        yes, no = (
            embeddings(data for _, label, own, data in rows if (label, own) == (answer, space))
            for answer in ("yes", "no")
        )
        return cls({row[0]: row[1] == "yes" for row in rows}, yes, no)


def scorer_of(site_class: SiteClass, answers: Answers, index: Index) -> Scorer:
    if (vector := vector_of(words.fold(site_class.phrase))) is None:
        raise CannotTeach(
            _("Classes need the encoder on this machine. Run `python -m classifier fetch` on it.")
        )
    scope, query = Not(answers.refused), VectorQuery.of_words(vector)
    tagged = Has(schema.TAG, (tag_value(site_class.tag),)) if site_class.tag else NOTHING
    # People's own tag is evidence enough, so its sounds need not be like the phrase.
    if not len(found := index.nearest(all_of(scope, tagged), query, _TRIED).result()):
        found = index.nearest(scope, replace(query, least=scoring.LEAST_SEED), _TRIED).result()
    candidates = Pool(index, found).candidates
    first = candidates.embeddings.similarities(vector) - candidates.moment_costs
    seeds = scoring.pick_seeds(candidates, first, candidates.is_embedded)
    return fit_scorer(vector, unit(seeds.mean) if seeds else None, answers.yes, answers.no)
