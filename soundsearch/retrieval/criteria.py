"""The search parameters. The Python call, the form, the API and its schema all follow these."""

import dataclasses
import math
import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _

from classifier.taxonomy import KINDS
from soundsearch.conf import MAX_PAGE_SIZE, Options, options
from soundsearch.engines import schema
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.parameters import (
    CommaList,
    Flag,
    Parameter,
    Reference,
    Repeated,
    Seconds,
    SecondsOrAny,
    Text,
    Whole,
)
from soundsearch.sources import fields
from soundsearch.text.vocabulary import CLASSES

MAX_QUERY_LENGTH, MAX_RESULTS, MAX_FEEDBACK = 300, 10_000, 50
_filled = lazy(operator.mod, str)


def field_parameters() -> dict[str, fields.Field]:
    found: dict[str, fields.Field] = {}
    for name, declared in fields.declared().items():
        bounds = [f"min_{name}", f"max_{name}"] if declared.is_ordered else []
        found |= dict.fromkeys([name, *bounds], declared)
    return found


def has_categories() -> bool:
    """False if a field of the host's has taken the name of the filter and the facet."""
    return "category" not in fields.declared()


def sort_fields() -> dict[str, str]:
    """From each name that a searcher may give to the index's field, as in the next two."""
    own = {name: f.number for name, f in fields.declared().items() if f.is_ordered}
    return {"duration": schema.DURATION, "downloads": schema.DOWNLOADS, **own}


def group_fields() -> dict[str, str]:
    return {field.name: field.group for field in fields.groups()}


def facet_fields() -> dict[str, str]:
    own = {name: f.keyword for name, f in fields.declared().items() if f.is_facet}
    return {"category": schema.CATEGORY, "site_class": schema.CLASS, "tag": schema.TAG, **own}


def _at_most(length: int, message: Any) -> tuple[Any, Any]:
    return lambda value: len(value) <= length, _filled(message, length)


_FEW_MARKS = _at_most(MAX_FEEDBACK, _("Mark at most %d sounds."))


@dataclass(frozen=True)
class Criteria:
    query: Annotated[
        str,
        Text(
            'Words, as in `dog barking`, `door + impact`, `"a phrase"`, `-word` or `tag:x`. '
            f"At most {MAX_QUERY_LENGTH} characters.",
            _("Search"),
            valid=_at_most(MAX_QUERY_LENGTH, _("Use at most %d characters.")),
        ),
    ] = ""
    event: Annotated[
        str | None, Text("Only this class, most probable first.", _("Class"), choices=CLASSES.keys)
    ] = None
    kind: Annotated[
        str | None, Text("Only this kind of sound.", _("Kind"), choices=lambda: KINDS)
    ] = None
    max_duration: Annotated[
        float | None,
        SecondsOrAny(
            "Only sounds shorter than this many seconds, or `any`. Usually 20 by default.",
            _("Length"),
            valid=(lambda seconds: seconds > 0, _("Give a positive number of seconds, or “any”.")),
        ),
    ] = None
    min_duration: Annotated[
        float | None,
        Seconds(
            "Only sounds of at least this many seconds.",
            _("Length"),
            valid=(lambda seconds: seconds >= 0, _("Give a number of seconds.")),
        ),
    ] = None
    tag: Annotated[
        str | Sequence[str], Repeated("Only sounds with this tag. Repeat it to narrow.", _("Tag"))
    ] = ()
    category: Annotated[
        str | Sequence[str],
        Repeated("Only this category or parent. Repeat it for any of.", _("Category")),
    ] = ()
    site_class: Annotated[
        str | Sequence[str], Repeated("Only sounds of this class of the site's own.", _("Class"))
    ] = ()
    ranking: Annotated[
        str,
        Text(
            "`text` requires every word, and puts the most downloaded first.",
            _("Ranking"),
            choices=lambda: ("content", "text"),
        ),
    ] = "content"
    literal: Annotated[bool, Flag("No class, no correction, nothing by sound.")] = False
    moments: Annotated[bool, Flag("`0` leaves out the moments of long recordings.")] = True
    ids: Annotated[
        Collection[Any] | None,
        CommaList(
            "Search only these sounds: ids, with commas.",
            valid=_at_most(MAX_RESULTS, _("Give at most %d ids.")),
        ),
    ] = None
    similar_to: Annotated[
        Any, Reference("A sound's id, or `id@start` for a moment. Nearest first.")
    ] = None
    example: Annotated[Any, Reference("The id of a file sent to `examples/`.")] = None
    more: Annotated[Sequence[Any], CommaList("Ids to get more like.", valid=_FEW_MARKS)] = ()
    less: Annotated[Sequence[Any], CommaList("Ids to get less like.", valid=_FEW_MARKS)] = ()
    as_typed: Annotated[bool, Flag("Correct and complete no word.")] = False
    explain: Annotated[bool, Flag("Give each result's score in its parts.")] = False
    page: Annotated[
        int, Whole("From 1.", _("Page"), valid=(lambda n: n >= 1, _("Pages start at 1.")))
    ] = 1
    page_size: Annotated[
        int | None,
        Whole(
            f"From 1 to {MAX_PAGE_SIZE}.",
            _("Page size"),
            valid=(
                lambda size: 1 <= size <= MAX_PAGE_SIZE,
                _filled(_("Choose a size from 1 to %d."), MAX_PAGE_SIZE),
            ),
        ),
    ] = None
    sort: Annotated[
        str | None,
        Text(
            "A minus puts the highest first.",
            _("Sort"),
            choices=lambda: [sign + name for name in sort_fields() for sign in ("", "-")],
        ),
    ] = None
    group: Annotated[
        str | None, Text("List the best of each.", _("Group"), choices=group_fields)
    ] = None
    facets: Annotated[
        Sequence[str],
        CommaList("Also count the values of these, with commas.", choices=facet_fields),
    ] = ()
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The parameters of the host's own fields. The rest are for Python alone."""
    within: QuerySet[Any] | None = None
    counts: bool = True
    start: int | None = None
    """The number of results to skip, in place of whole pages."""

    @classmethod
    def of(cls, query: str, given: dict[str, Any]) -> "Criteria":
        names = field_parameters()
        own = {name: value for name, value in given.items() if name not in names}
        return cls(query, **own, fields={n: v for n, v in given.items() if n in names})

    def __post_init__(self) -> None:
        own = {n: v for n, v in vars(self).items() if v is not getattr(Criteria, n, None)}
        for name, value in (own | self.fields).items():
            try:
                if parameter := parameters().get(name):
                    parameter.check(value)
            except ValidationError as error:
                raise SearchError(name, error.messages[0]) from None
        if not isinstance(self.within, QuerySet | None):
            raise SearchError("within", str(_("Give a queryset.")))
        if self.example and self.similar_to is not None:
            raise SearchError("example", str(_("Search by a sound or by a file, not both.")))
        if self.offset >= MAX_RESULTS:
            message = _("Only the first %d results can be paged through. Narrow the search.")
            raise SearchError("page", message % MAX_RESULTS)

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


def parameters() -> dict[str, Parameter]:
    """Those that a URL may have: the built-in ones, and then those of the host's fields."""
    return _parameters(options())


@lru_cache(maxsize=1)
def _parameters(site: Options) -> dict[str, Parameter]:
    hints = Criteria.__annotations__.items()
    found = {name: kind for name, hint in hints for kind in getattr(hint, "__metadata__", ())}
    for name, field in field_parameters().items():
        bound = "The lowest" if name.startswith("min_") else "The highest"
        wanted = "date or year" if field.kind == "date" else "number"
        found[name] = (
            Repeated("Repeat it for any of.", field.label)
            if name == field.name
            else Reference(f"{bound} {wanted}.", field.label)
        )
    return found


def listed(given: Any) -> list[Any]:
    """A repeated parameter's values."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_list else [] if given is None else [given]
