"""Read the search parameters from a URL, in the same way for the page and the API."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from soundsearch.query_files import storage
from soundsearch.retrieval import Page, SearchError, search
from soundsearch.retrieval.criteria import parameters
from soundsearch.retrieval.parameters import Text

_SHORT_QUERY = Text("The same as `query`.", _("Search"))


class SearchForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {**parameters(), "q": _SHORT_QUERY}

    def filters(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v is not None and v != ""}
        return {"query": given.pop("q", ""), **given}

    def search(self, request: HttpRequest, **defaults: Any) -> Page:
        """Raises `SearchError` for the first parameter that is wrong."""
        storage.purge_now_and_then()
        for name, errors in self.errors.items():
            raise SearchError(name, str(errors[0]))
        return search(request=request, **defaults | self.filters())
