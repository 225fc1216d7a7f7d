"""What a searcher asked for, checked against the limits."""

import math
from collections.abc import Collection, Sequence, Sized
from dataclasses import dataclass, field
from numbers import Integral, Number
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classifier.taxonomy import KINDS
from soundsearch.conf import MAX_PAGE_SIZE, options
from soundsearch.engines import schema
from soundsearch.retrieval.errors import SearchError
from soundsearch.sources import fields
from soundsearch.text.vocabulary import CLASSES

MAX_QUERY_LENGTH = 300
MAX_RESULTS = 10_000
MAX_FEEDBACK = MAX_VALUES = 50
RANKINGS = ("content", "text")


@dataclass(frozen=True)
class Criteria:
    query: str = ""
    event: str | None = None
    """An event; or a material, speech or music, as the page's chips send them."""
    kind: str | None = None
    max_duration: float | None = None
    """None is the site's default, and `math.inf` lifts the limit."""
    ranking: str = "content"
    literal: bool = False
    """The words alone: no class is read, no spelling corrected, and nothing found by sound."""
    moments: bool = True
    ids: Collection[Any] | None = None
    """Search only among these sounds, such as the hits of the host's own engine."""
    similar_to: Any = None
    """A sound or its id. The results are then in order of likeness to it."""
    example: Any = None
    """The same for a file: its id from `query_files.storage.submit`."""
    more: Sequence[Any] = ()
    less: Sequence[Any] = ()
    as_typed: bool = False
    """No word is corrected or completed."""
    explain: bool = False
    page: int = 1
    page_size: int | None = None
    min_duration: float | None = None
    tag: str | Sequence[str] = ()
    site_class: str | Sequence[str] = ()
    fields: dict[str, Any] = field(default_factory=dict)
    """The parameters that the host's own fields give."""
    sort: str | None = None
    group: str | None = None
    facets: Sequence[str] = ()
    within: QuerySet[Any] | None = None
    counts: bool = True
    """False skips all counting, for a list that shows none."""
    start: int | None = None
    """The number of results to skip, in place of whole pages."""

    @classmethod
    def of(cls, query: str, parameters: dict[str, Any]) -> "Criteria":
        names = field_parameters()
        own = {name: value for name, value in parameters.items() if name not in names}
        return cls(query, **own, fields={n: v for n, v in parameters.items() if n in names})

    def __post_init__(self) -> None:
        self._check_types()
        if len(self.query) > MAX_QUERY_LENGTH:
            raise SearchError("query", _("Use at most %d characters.") % MAX_QUERY_LENGTH)
        for name, allowed in (("event", CLASSES), ("kind", KINDS), ("ranking", RANKINGS)):
            if getattr(self, name) and getattr(self, name) not in allowed:
                raise SearchError(name, _("Choose one of: {}.").format(", ".join(allowed)))
        if not self.shorter_than > 0:
            raise SearchError("max_duration", _("Give a positive number of seconds, or “any”."))
        if self.ids is not None and len(self.ids) > MAX_RESULTS:
            raise SearchError("ids", _("Give at most %d ids.") % MAX_RESULTS)
        for name in ("more", "less"):
            if len(getattr(self, name)) > MAX_FEEDBACK:
                raise SearchError(name, _("Mark at most %d sounds.") % MAX_FEEDBACK)
        if self.min_duration is not None and not self.min_duration >= 0:
            raise SearchError("min_duration", _("Give a number of seconds."))
        self._check_names()
        if self.example and self.similar_to is not None:
            raise SearchError("example", _("Search by a sound or by a file, not both."))
        if not 1 <= self.size <= MAX_PAGE_SIZE:
            raise SearchError("page_size", _("Choose a size from 1 to %d.") % MAX_PAGE_SIZE)
        if self.page < 1:
            raise SearchError("page", _("Pages start at 1."))
        if self.offset >= MAX_RESULTS:
            message = _("Only the first %d results can be paged through. Narrow the search.")
            raise SearchError("page", message % MAX_RESULTS)

    def _check_names(self) -> None:
        for name, given, allowed in (
            ("sort", [self.sort.removeprefix("-")] if self.sort else [], sort_fields()),
            ("group", [self.group] if self.group else [], group_fields()),
            ("facets", self.facets, facet_fields()),
        ):
            if not set(given) <= allowed.keys():
                choices = ", ".join(allowed) or _("none are declared")
                raise SearchError(name, _("Choose one of: {}.").format(choices))
        for name, values in (
            ("tag", self.tags),
            ("site_class", self.site_classes),
            *self.fields.items(),
        ):
            if isinstance(values, list | tuple | set) and len(values) > MAX_VALUES:
                raise SearchError(name, _("Give at most %d values.") % MAX_VALUES)

    def _check_types(self) -> None:
        for names, wanted, message in (
            (["query"], str, _("Give text.")),
            (["ids", "more", "less", "facets"], Sized, _("Give a list.")),
            (["page", "page_size"], Integral, _("Give a whole number.")),
            (["max_duration", "min_duration"], Number, _("Give a number.")),
            (["sort", "group"], str, _("Give text.")),
            (["within"], QuerySet, _("Give a queryset.")),
        ):
            for name in names:
                value = getattr(self, name)
                # The ids "16" would otherwise be read as sounds 1 and 6.
                is_text_for_list = wanted is Sized and isinstance(value, str | bytes)
                is_default = value is getattr(Criteria, name)
                if is_text_for_list or not (is_default or isinstance(value, wanted)):
                    raise SearchError(name, message)

    @property
    def tags(self) -> list[str]:
        return [self.tag] if isinstance(self.tag, str) else list(self.tag)

    @property
    def site_classes(self) -> list[str]:
        return [self.site_class] if isinstance(self.site_class, str) else list(self.site_class)

    @property
    def with_moments(self) -> bool:
        return self.moments and self.ranking != "text"

    @property
    def shorter_than(self) -> float:
        if self.max_duration is not None:
            return self.max_duration
        usual = options().MAX_DURATION or math.inf
        # The default must not contradict what the searcher did ask for.
        return math.inf if (self.min_duration or 0) >= usual else usual

    @property
    def size(self) -> int:
        return options().PAGE_SIZE if self.page_size is None else self.page_size

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size if self.start is None else self.start

    @property
    def end(self) -> int:
        return min(self.offset + self.size, MAX_RESULTS)

    @property
    def depth(self) -> int:
        """How many to rank. One more than the page needs tells whether another page follows."""
        return min(self.end + 1, MAX_RESULTS)


def field_parameters() -> dict[str, fields.Field]:
    found: dict[str, fields.Field] = {}
    for name, declared in fields.declared().items():
        bounds = [f"min_{name}", f"max_{name}"] if declared.is_ordered else []
        found |= dict.fromkeys([name, *bounds], declared)
    return found


def sort_fields() -> dict[str, str]:
    """From each name that a searcher may give to the index's field, as in the next two."""
    own = {name: f.number for name, f in fields.declared().items() if f.is_ordered}
    return {"duration": schema.DURATION, "downloads": schema.DOWNLOADS, **own}


def group_fields() -> dict[str, str]:
    return {field.name: field.group for field in fields.groups()}


def facet_fields() -> dict[str, str]:
    own = {name: f.keyword for name, f in fields.declared().items() if f.is_facet}
    return {"site_class": schema.CLASS, "tag": schema.TAG, **own}
