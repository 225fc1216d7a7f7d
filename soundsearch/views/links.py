"""Every state of the search page is a URL that can be shared."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from soundsearch.retrieval.forms import SearchForm
from soundsearch.retrieval.parameters import Repeated
from soundsearch.retrieval.parsing import parse

EXAMPLE_PARAMETERS = ("similar_to", "example", "more", "less")


def search_url(**parameters: Any) -> str:
    return reverse("soundsearch:search") + _query_string(parameters)


def _query_string(parameters: Mapping[str, Any]) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "", [])}
    return f"?{urlencode(given, doseq=True)}" if given else ""


def page_parameters(given: QueryDict) -> QueryDict:
    """What a new query makes of the choices that the form sent along with it."""
    parameters = given.copy()
    if "q" in parameters and not parameters.get("query"):
        parameters["query"] = str(parameters["q"])
    query = str(parameters.get("query", ""))
    is_new = parameters.get("was", query) != query
    if is_new:
        parameters.pop("literal", None)
        parameters.pop("as_typed", None)
    reading = parse(query[:1000], literal=bool(parameters.get("literal")))
    if reading.is_class_filter or (is_new and reading.heard):
        parameters.pop("event", None)
    if is_new and reading.heard:
        parameters.pop("kind", None)
    parameters.pop("q", None)
    return parameters


class Links:
    def __init__(self, current: QueryDict) -> None:
        fields = {**SearchForm().fields, "compare": None}
        self.current: dict[str, list[str]] = {}
        for name, field in fields.items():
            values = list(dict.fromkeys(filter(None, current.getlist(name))))
            if values:
                self.current[name] = values if isinstance(field, Repeated) else values[-1:]

    @cached_property
    def _path(self) -> str:
        return reverse("soundsearch:search")

    def query_string(self) -> str:
        return _query_string(self.current)

    def to(self, **changes: Any) -> str:
        """The same search with some parameters changed, from its first page."""
        return self._path + _query_string({**self.current, "page": None, **changes})

    def toggling(self, name: str, value: str) -> str:
        """Add a value to a repeated parameter, or take it away."""
        values = self.current.get(name, [])
        return self.to(
            **{name: [v for v in values if v != value] if value in values else [*values, value]}
        )

    def carried(self, *left_out: str) -> list[tuple[str, str]]:
        """Parameters for a form to pass on in hidden fields."""
        kept = (name for name in self.current if name not in (*left_out, "page"))
        return [(name, value) for name in kept for value in self.current[name]]

    def by_example(self, **example: Any) -> str:
        """The same words and filters with another example, or with none."""
        return self.to(**dict.fromkeys([*EXAMPLE_PARAMETERS, "compare", "sort"]) | example)

    def marks(self, name: str) -> list[str]:
        return [mark for mark in self.current.get(name, [""])[0].split(",") if mark]

    def marking(self, name: str, reference: str) -> str:
        """Mark a result as `more` or `less`, or take that mark back."""
        marks = {key: [m for m in self.marks(key) if m != reference] for key in ("more", "less")}
        if reference not in self.marks(name):
            marks[name].append(reference)
        return self.to(**{key: ",".join(kept) for key, kept in marks.items()})
