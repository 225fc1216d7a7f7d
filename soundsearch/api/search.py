from django import forms
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch.api.base import SoundSearchView, documented
from soundsearch.api.serializers import PageSerializer
from soundsearch.retrieval import NotAnalysed, SearchError
from soundsearch.retrieval.forms import FlagField, NameField, SearchForm

_TYPES = {forms.IntegerField: int, FlagField: bool}


def _parameters() -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            _TYPES.get(type(field), str),
            description=field.help_text,
            enum=list(field.names) if isinstance(field, NameField) else None,
        )
        for name, field in SearchForm.base_fields.items()
    ]


class SearchView(SoundSearchView):
    @documented(
        operation_id="soundsearch_search",
        parameters=_parameters(),
        responses={
            200: PageSerializer,
            400: OpenApiResponse(dict, "A message, under the name of the bad parameter."),
            404: OpenApiResponse(dict, "The example or the page does not exist."),
            409: OpenApiResponse(dict, "The example is not analysed. If `pending`, ask again."),
        },
    )
    def get(self, request: Request) -> Response:
        """Search by words and by what the sounds are."""
        try:
            page = SearchForm(request.query_params).search(request)
        except NotAnalysed as error:
            return Response({"detail": str(error), "pending": error.pending}, error.status)
        except SearchError as error:
            return Response({error.parameter: [str(error)]}, error.status)
        if page.has_previous and not page.results:
            raise NotFound(_("There is no such page."))
        return Response(PageSerializer(page, context={"request": request}).data)
