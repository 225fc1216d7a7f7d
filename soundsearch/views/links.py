"""Every state of the search page is a URL that can be shared."""

from typing import Any

from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from soundsearch.retrieval.forms import SearchForm

EXAMPLE_PARAMETERS = ("similar_to", "example", "more", "less")
_KEPT = (*SearchForm.base_fields, "compare")


def search_url(**parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return reverse("soundsearch:search") + (f"?{urlencode(given)}" if given else "")


class Links:
    def __init__(self, current: QueryDict) -> None:
        self.current = {name: str(current[name]) for name in _KEPT if current.get(name)}

    def to(self, **changes: Any) -> str:
        """The same search with some parameters changed, from its first page."""
        return search_url(**{**self.current, "page": None, **changes})

    def carried(self, *names: str) -> dict[str, Any]:
        """Parameters for a form to pass on in hidden fields."""
        return {name: self.current[name] for name in names if name in self.current}

    def by_example(self, **example: Any) -> str:
        """The same words and filters with another example, or with none."""
        return self.to(**dict.fromkeys([*EXAMPLE_PARAMETERS, "compare"]) | example)

    def marks(self, name: str) -> list[str]:
        return [mark for mark in self.current.get(name, "").split(",") if mark]

    def marking(self, name: str, reference: str) -> str:
        """Mark a result as `more` or `less`, or take that mark back."""
        marks = {key: [m for m in self.marks(key) if m != reference] for key in ("more", "less")}
        if reference not in self.marks(name):
            marks[name].append(reference)
        return self.to(**{key: ",".join(kept) for key, kept in marks.items()})
