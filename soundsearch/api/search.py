from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, inline_serializer
from rest_framework.exceptions import NotFound
from rest_framework.fields import CharField, ListField
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch.api.base import SoundSearchView, documented
from soundsearch.api.serializers import PageSerializer
from soundsearch.retrieval import suggest
from soundsearch.retrieval.forms import SearchForm
from soundsearch.retrieval.parameters import CommaList, Parameter, Repeated


def search_parameters() -> list[OpenApiParameter]:
    """They depend on the host's fields, so the schema asks for them each time."""
    found = []
    for name, field in SearchForm().fields.items():
        assert isinstance(field, Parameter)
        choices, is_list = (
            list(field.choices() if field.choices else ()),
            isinstance(field, CommaList),
        )
        hint = f" Any of: {', '.join(choices)}." if choices and is_list else ""
        found.append(
            OpenApiParameter(
                name,
                field.schema_type,
                description=f"{field.help_text}{hint}",
                enum=None if is_list else choices or None,
                many=isinstance(field, Repeated),
            )
        )
    return found


class SearchSchema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        return search_parameters()


class SearchView(SoundSearchView):
    @cached_property
    def form(self) -> SearchForm:
        return SearchForm(self.request.query_params)

    @property
    def parameters(self) -> list[str]:  # type: ignore[override]
        return list(self.form.fields)

    @documented(
        operation_id="soundsearch_search",
        schema=SearchSchema,
        responses={
            200: PageSerializer,
            400: OpenApiResponse(dict, "A message, under the name of the bad parameter."),
            404: OpenApiResponse(dict, "The example or the page does not exist."),
            409: OpenApiResponse(dict, "The example is not analysed. If `pending`, ask again."),
            503: OpenApiResponse(dict, "The index is being built. Ask again later."),
        },
    )
    def get(self, request: Request) -> Response:
        """Search by words and by what the sounds are."""
        page = self.form.search(request)
        if page.has_previous and not page.results:
            raise NotFound(_("There is no such page."))
        context = {"request": request, "ignored": self.ignored}
        return Response(PageSerializer(page, context=context).data)


class SuggestView(SoundSearchView):
    parameters = ("query", "q")

    @documented(
        operation_id="soundsearch_suggest",
        parameters=[OpenApiParameter("query", description="What has been typed so far.")],
        responses=inline_serializer(
            "SoundSearchSuggestions", {"suggestions": ListField(child=CharField())}
        ),
    )
    def get(self, request: Request) -> Response:
        """Whole queries that finish the last word."""
        typed = request.query_params.get("query") or request.query_params.get("q", "")
        return Response({"suggestions": suggest(typed, request=request)})
