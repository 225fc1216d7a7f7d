"""What a search returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, QuerySet, When

from classifier.search.query import Query
from soundsearch.engines.index import Count
from soundsearch.engines.plan import Hit
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.results import Result
from soundsearch.sources import get_source


@dataclass(frozen=True)
class Page:
    """One page of results. Iterate over it."""

    results: list[Result]
    total: Count
    longer: Count
    """Matches that the length limit left out."""
    classes: dict[str, Count]
    """What narrowing the query's words to each class would give; under "", to none."""
    criteria: Criteria
    reading: Query
    has_next: bool
    facets: dict[str, dict[str, Count]] = field(default_factory=dict)
    """For each facet that was asked for, its commonest values first."""
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each of those facets, what to show for each value. A category's is its whole path."""
    corrected: str | None = None
    """The query that was searched for, if the typed one was misspelt or unfinished."""
    alternative: str | None = None
    """Another reading of the query, which was not searched for."""
    site_class: str | None = None
    """The class of the site's own that follows the query's plus."""
    unknown_words: tuple[str, ...] = ()
    is_described: bool = False
    """Whether sounds were also matched by how they sound."""
    marks: dict[str, list[Hit]] = field(default_factory=dict)
    """The `more` and `less` that are still there to be used."""
    by_example: bool = False
    is_by_probability: bool = False
    example: Result | None = None

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    @property
    def count(self) -> int:
        return self.total.value

    @property
    def ids(self) -> list[Any]:
        """The host's keys, in order. A recording is there once, however many moments it gave."""
        return list(dict.fromkeys(result.id for result in self.results))

    def queryset(self) -> QuerySet[Any]:
        """These sounds, in ranked order."""
        places = (When(pk=key, then=place) for place, key in enumerate(self.ids))
        sounds = get_source().sounds().filter(pk__in=self.ids)
        return sounds.order_by(Case(*places)) if self.results else sounds

    @property
    def has_moments(self) -> bool:
        return any(result.start is not None for result in self.results)

    @property
    def has_previous(self) -> bool:
        return self.criteria.page > 1
