"""What a search returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from soundsearch.retrieval.counting import Count
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.query import Reading
from soundsearch.retrieval.results import Result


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
    reading: Reading
    has_next: bool
    by_example: bool = False
    example: Result | None = None
    sounds_like: list[Result] = field(default_factory=list)
    """If asked for: sounds that lack the words, but sound like their best matches."""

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
    def has_moments(self) -> bool:
        return any(result.start is not None for result in self.results)

    @property
    def has_previous(self) -> bool:
        return self.criteria.page > 1
