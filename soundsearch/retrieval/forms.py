"""The search parameters, read the same way for the page and the API."""

import math
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from classifier.taxonomy import KINDS
from soundsearch.conf import MAX_PAGE_SIZE
from soundsearch.query_files import storage
from soundsearch.retrieval import Page, SearchError, search
from soundsearch.retrieval.criteria import (
    MAX_QUERY_LENGTH,
    RANKINGS,
    facet_fields,
    field_parameters,
    group_fields,
    sort_fields,
)
from soundsearch.text.vocabulary import CLASSES


class NameField(forms.CharField):
    """`names` are for the schema. The form only parses, and `Criteria` says what is allowed."""

    def __init__(self, names: Any, **kwargs: Any) -> None:
        self.names = tuple(names)
        super().__init__(required=False, **kwargs)

    def to_python(self, value: Any) -> str:
        return (value or "").strip().lower()


class FlagField(forms.BooleanField):
    """Reads `0` as false, which a checkbox would not, and leaves a missing flag to its default."""

    widget = forms.TextInput

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)

    def clean(self, value: Any) -> bool | None:
        return super().clean(value) if value else None


class SecondsField(forms.FloatField):
    def clean(self, value: Any) -> Any:
        return math.inf if str(value).lower() == "any" else super().clean(value)


class CommaListField(forms.CharField):
    def clean(self, value: Any) -> list[str] | None:
        if value is None:
            return None
        return [item.strip() for item in super().clean(value).split(",") if item.strip()]


class RepeatedField(forms.Field):
    """A parameter that may be given several times."""

    widget = forms.MultipleHiddenInput

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)

    def clean(self, value: Any) -> list[str] | None:
        return [
            text for item in value or () if (text := forms.CharField(required=False).clean(item))
        ] or None


class SearchForm(forms.Form):
    query = forms.CharField(
        label=_("Search"),
        required=False,
        help_text='Words, as in `dog barking`, `door + impact`, `"a phrase"`, `-word` or `tag:x`. '
        f"At most {MAX_QUERY_LENGTH} characters.",
    )
    q = forms.CharField(label=_("Search"), required=False, help_text="The same as `query`.")
    event = NameField(
        CLASSES, label=_("Class"), help_text="Only this event or material, most probable first."
    )
    kind = NameField(KINDS, label=_("Kind"), help_text="Only this kind of sound.")
    max_duration = SecondsField(
        label=_("Length"),
        required=False,
        help_text="Only sounds shorter than this many seconds, or `any`. Usually 20 by default.",
    )
    min_duration = forms.FloatField(
        label=_("Length"), required=False, help_text="Only sounds of at least this many seconds."
    )
    tag = RepeatedField(label=_("Tag"), help_text="Only sounds with this tag. Repeat it to narrow.")
    site_class = RepeatedField(
        label=_("Class"), help_text="Only sounds of this class of the site's own."
    )
    ranking = NameField(
        RANKINGS,
        label=_("Ranking"),
        help_text="`text` requires every word, and puts the most downloaded first.",
    )
    literal = FlagField(
        help_text="The words alone: no class, no correction, nothing found by sound."
    )
    moments = FlagField(help_text="`0` leaves out the moments of long recordings.")
    ids = CommaListField(required=False, help_text="Search only these sounds: ids, with commas.")
    similar_to = forms.CharField(
        required=False, help_text="A sound's id, or `id@start` for a moment. Nearest first."
    )
    example = forms.CharField(required=False, help_text="The id of a file sent to `examples/`.")
    more = CommaListField(required=False, help_text="Ids of sounds to get more like.")
    less = CommaListField(required=False, help_text="Ids of sounds to get less like.")
    as_typed = FlagField(help_text="Correct and complete no word.")
    explain = FlagField(help_text="Give each result's score in its parts.")
    page = forms.IntegerField(label=_("Page"), required=False, help_text="From 1.")
    page_size = forms.IntegerField(
        label=_("Page size"), required=False, help_text=f"From 1 to {MAX_PAGE_SIZE}."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        orders = [f"{sign}{name}" for name in sort_fields() for sign in ("", "-")]
        facets = f"Also count the values of these, with commas: {', '.join(facet_fields())}."
        self.fields |= {
            "sort": NameField(orders, label=_("Sort"), help_text="A minus puts the highest first."),
            "group": NameField(
                group_fields(), label=_("Group"), help_text="List the best of each."
            ),
            "facets": CommaListField(required=False, help_text=facets),
        }
        for name, field in field_parameters().items():
            if name == field.name:
                self.fields[name] = RepeatedField(
                    label=field.label, help_text="Repeat it for any of."
                )
            else:
                bound = "The lowest" if name.startswith("min_") else "The highest"
                wanted = "date or year" if field.kind == "date" else "number"
                self.fields[name] = forms.CharField(
                    label=field.label, required=False, help_text=f"{bound} {wanted}."
                )

    def filters(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v is not None and v != ""}
        return {"query": given.pop("q", ""), **given}

    def search(self, request: HttpRequest, **defaults: Any) -> Page:
        """Raises `SearchError` for the first parameter that is wrong."""
        storage.purge_now_and_then()
        for name, errors in self.errors.items():
            raise SearchError(name, str(errors[0]))
        return search(request=request, **defaults | self.filters())
