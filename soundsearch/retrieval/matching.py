"""Which sounds and moments answer a query."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.taxonomy import LABELS, labels_in
from soundsearch.backends.text import text_index
from soundsearch.conf import options
from soundsearch.labelling.moments import LONG_SECONDS
from soundsearch.models import Moment, sound_key
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.retrieval.results import Hit
from soundsearch.retrieval.visibility import visible_entries, visible_moments
from soundsearch.text.words import Term

MOMENTS_A_RECORDING = 3
Found = TypeVar("Found", bound=Hit)


@dataclass(frozen=True)
class Pool:
    """Entries or moments: both have a label, a probability, a duration and a vector."""

    rows: QuerySet[Any]
    """Those that the viewer may see and the query does not exclude."""
    words: Sequence[Term]
    labels: list[str] | None
    short: Q
    also: Q = field(default_factory=Q)
    """In a blend: what matches by its text alone, whatever its label."""

    @property
    def holds_moments(self) -> bool:
        return self.rows.model is Moment

    @property
    def wanted(self) -> QuerySet[Any]:
        """Of any length."""
        return self.rows.filter(self.saying(self.words, self.labels) | self.also)

    @property
    def matches(self) -> QuerySet[Any]:
        return self.wanted.filter(self.short)

    def path(self, name: str = "") -> str:
        """To a field of the entry. A moment has its recording's text."""
        return f"entry__{name}" if self.holds_moments else name

    def has_all(self, terms: Sequence[Term]) -> Q:
        return text_index(self.rows.db).has_all(terms, self.path()) if terms else Q()

    def narrowed(self, *conditions: Q) -> "Pool":
        return replace(self, rows=self.rows.filter(*conditions))

    def without_words(self) -> "Pool":
        return replace(self.narrowed(~self.has_all(self.words)), words=())

    def saying(self, terms: Sequence[Term], labels: list[str] | None) -> Q:
        """The text has the terms, and the label is one of these, if any are given."""
        if not terms or labels == []:
            return Q() if labels is None else Q(label__in=labels)
        if labels is None and not self.holds_moments:
            return self.has_all(terms)
        # For moments, any label at all lets the index skip the sounds that have none.
        index = text_index(self.rows.db)
        found = index.has_all_and_label(terms, labels or [], self.path())
        # The index has a sound's own label, but only says that some moment of a recording has it.
        return found & Q(label__in=labels) if labels and self.holds_moments else found


def pools(reading: Reading, criteria: Criteria, request: HttpRequest | None) -> list[Pool]:
    """The whole sounds first."""
    short = Q(duration__lt=min(criteria.shorter_than, 1e300))
    labels = _labels_in_all(reading.heard, criteria.kind)
    found = [Pool(visible_entries(request), reading.required, labels, short | Q(duration=None))]
    if criteria.moments and reading.mode is not Mode.BASELINE:
        likely = Q(rank__isnull=False, probability__gte=options().MOMENT_THRESHOLD)
        found.append(Pool(visible_moments(request).filter(likely), reading.required, labels, short))
    if reading.mode is Mode.BLENDED:
        within = _labels_in_all(criteria.event, criteria.kind)
        found = [replace(p, also=p.saying(reading.with_class_word, within)) for p in found]
    keys = None if criteria.ids is None else [sound_key(str(key)) for key in criteria.ids]
    if keys and None in keys:
        raise SearchError("ids", _("Some of these are not ids of sounds."))
    return [_limited(pool, reading, keys) for pool in found]


def _labels_in_all(*names: str | None) -> list[str] | None:
    classes = [labels_in(name) for name in names if name]
    return [label for label in LABELS if all(label in c for c in classes)] if classes else None


def likeliest(pool: Pool, criteria: Criteria) -> Pool:
    """Leave out, by an index, the moments that a recording's likelier ones would crowd out."""
    if pool.holds_moments and criteria.shorter_than >= LONG_SECONDS:
        return pool.narrowed(Q(rank__lte=MOMENTS_A_RECORDING))
    return pool


def with_spares(count: int) -> int:
    return count + count // 2 + 10


def without_floods(best: Callable[[int], list[Found]], count: int) -> list[Found]:
    """The first `count` of `best`, with only a few moments of any one recording."""
    asked = with_spares(count)
    while True:
        found, seen = best(asked), Counter[int]()
        kept = []
        for hit in found:
            seen[hit.entry_id] += hit.moment_id is not None
            if hit.moment_id is None or seen[hit.entry_id] <= MOMENTS_A_RECORDING:
                kept.append(hit)
        if len(kept) >= count or len(found) < asked:
            return kept[:count]
        asked *= 4


def _limited(pool: Pool, reading: Reading, keys: list[Any] | None) -> Pool:
    if reading.mode is Mode.NOTHING:
        return replace(pool, rows=pool.rows.none())
    if reading.excluded:
        pool = pool.narrowed(~text_index(pool.rows.db).has_any(reading.excluded, pool.path()))
    return pool if keys is None else pool.narrowed(Q(**{pool.path("sound__in"): keys}))
