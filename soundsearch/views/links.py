"""Every state of the search page is a URL that can be shared."""

from typing import Any

from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from soundsearch.forms import SearchForm

_KEPT = (*SearchForm.base_fields, "compare")


def search_url(**parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return reverse("soundsearch:search") + (f"?{urlencode(given)}" if given else "")


class Links:
    def __init__(self, current: QueryDict) -> None:
        self.current = {name: current[name] for name in _KEPT if current.get(name)}

    def to(self, **changes: Any) -> str:
        """The same search with some parameters changed, from its first page."""
        return search_url(**{**self.current, "page": None, **changes})

    def carried(self, *names: str) -> dict[str, Any]:
        """Parameters for a form to pass on in hidden fields."""
        return {name: self.current[name] for name in names if name in self.current}
