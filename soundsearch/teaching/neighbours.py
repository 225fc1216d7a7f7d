"""After a correction, the sounds nearby that the model has got wrong in the same way."""

from django.http import HttpRequest

from soundsearch.engines import schema
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import IS_WHOLE, Labels, Not, Range, all_of
from soundsearch.labelling import families, review
from soundsearch.models import Correction, Entry
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.stored_vectors import vectors_of

MOST = 20


def same_mistake(correction: Correction, request: HttpRequest) -> list[Entry]:
    """Unreviewed, and the nearest first."""
    is_relabel = correction.active and correction.action == Correction.Action.RELABEL
    is_relabel = is_relabel and not correction.is_category
    if (
        not (is_relabel and correction.previous and correction.entry_id)
        or correction.start is not None
    ):
        return []
    if not len((own := vectors_of([correction.entry_id])).timbre):
        return []
    query = VectorQuery(own.timbre[0], own.embedding[0] if len(own.embedding) else None)
    unreviewed = Not(Range(schema.PROBABILITY, low=1))
    wanted = all_of(Labels((correction.previous,)), unreviewed, IS_WHOLE)
    try:
        with searching(request) as index:
            near = index.nearest(wanted, query, 3 * MOST).result().items
    except SearchUnavailable:
        return []
    ids = near.ids[near.scores >= families.ALIKE].tolist()
    found = review.reviewable_entries(request).filter(revision=0).in_bulk(ids)
    return [found[pk] for pk in ids if pk in found][:MOST]
