"""Which sounds and moments answer a query."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.taxonomy import labels_in
from soundsearch.backends.text import text_index
from soundsearch.conf import options
from soundsearch.models import Moment
from soundsearch.moments import LONG_SECONDS
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.retrieval.results import Hit
from soundsearch.retrieval.visibility import visible_entries, visible_moments
from soundsearch.words import Term

MOMENTS_A_RECORDING = 3


@dataclass(frozen=True)
class Pool:
    """Entries or moments: both have a label, a probability, a duration and a vector."""

    rows: QuerySet[Any]
    """Those that the viewer may see and whose text fits, of any class and length."""
    wanted: Q
    short: Q

    @property
    def holds_moments(self) -> bool:
        return self.rows.model is Moment

    @property
    def matches(self) -> QuerySet[Any]:
        return self.rows.filter(self.wanted, self.short)

    def field(self, name: str) -> str:
        """The path to a field of the entry. A moment has its recording's text."""
        return f"entry__{name}" if self.holds_moments else name

    def has_all(self, terms: Sequence[Term]) -> Q:
        return Q(**{self.field("pk__in"): text_index(self.rows.db).matching_all(terms)})

    def has_any(self, terms: Sequence[Term]) -> Q:
        return Q(**{self.field("pk__in"): text_index(self.rows.db).matching_any(terms)})

    def narrowed(self, *conditions: Q) -> "Pool":
        return replace(self, rows=self.rows.filter(*conditions))


def pools(reading: Reading, criteria: Criteria, request: HttpRequest | None) -> list[Pool]:
    """Everything but the query's required words is applied."""
    wanted = Q(label__in=labels_in(reading.heard)) if reading.heard else Q()
    of_kind = Q(label__in=labels_in(criteria.kind)) if criteria.kind else Q()
    short = Q(duration__lt=min(criteria.shorter_than, 1e300))
    sounds = Pool(visible_entries(request), wanted & of_kind, short | Q(duration=None))
    if reading.mode is Mode.BLENDED:
        sounds = replace(
            sounds, wanted=(wanted | sounds.has_all(reading.with_class_word)) & of_kind
        )
    found = [sounds]
    if criteria.moments and reading.mode is not Mode.BASELINE:
        likely = Q(rank__isnull=False, probability__gte=options().MOMENT_THRESHOLD)
        found.append(Pool(visible_moments(request).filter(likely), wanted & of_kind, short))
    return [_limited(pool, reading, criteria) for pool in found]


def with_words(pool: Pool, reading: Reading) -> Pool:
    return pool.narrowed(pool.has_all(reading.required)) if reading.required else pool


def likeliest(pool: Pool, criteria: Criteria) -> Pool:
    """Leave out, by an index, the moments that a recording's likelier ones would crowd out."""
    if pool.holds_moments and criteria.shorter_than >= LONG_SECONDS:
        return pool.narrowed(Q(rank__lte=MOMENTS_A_RECORDING))
    return pool


def without_floods(best: Callable[[int], list[Hit]], count: int, first_try: int) -> list[Hit]:
    """The first `count` hits, with only a few moments of any one recording."""
    asked = first_try
    while True:
        hits, seen = best(asked), Counter[int]()
        kept = []
        for hit in hits:
            seen[hit.entry_id] += hit.moment_id is not None
            if hit.moment_id is None or seen[hit.entry_id] <= MOMENTS_A_RECORDING:
                kept.append(hit)
        if len(kept) >= count or len(hits) < asked:
            return kept[:count]
        asked *= 4


def _limited(pool: Pool, reading: Reading, criteria: Criteria) -> Pool:
    if reading.mode is Mode.NOTHING:
        return replace(pool, rows=pool.rows.none())
    if reading.excluded:
        pool = pool.narrowed(~pool.has_any(reading.excluded))
    if criteria.ids is None:
        return pool
    try:
        return pool.narrowed(Q(**{pool.field("sound__in"): criteria.ids}))
    except (ValueError, TypeError, ValidationError) as error:
        raise SearchError("ids", _("Some of these are not ids of sounds.")) from error
