from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch.api.base import SoundSearchView, documented
from soundsearch.retrieval import suggest_tags
from soundsearch.retrieval.tags import MOST_TAGS


class _Parameters(serializers.Serializer[Any]):
    count = serializers.IntegerField(min_value=1, max_value=MOST_TAGS, default=8)


@extend_schema_serializer(component_name="SoundSearchTags")
class TagsSerializer(serializers.Serializer[Any]):
    tags = serializers.ListField(child=serializers.CharField())


class TagsView(SoundSearchView):
    parameters = ("count",)

    @documented(
        operation_id="soundsearch_tags",
        parameters=[_Parameters],
        responses={
            200: TagsSerializer,
            404: OpenApiResponse(dict, "No such sound."),
            409: OpenApiResponse(dict, "The sound is not analysed. If `pending`, ask again."),
        },
    )
    def get(self, request: Request, key: str) -> Response:
        """Tags that the sound lacks, the likeliest first."""
        parameters = _Parameters(data=request.query_params)
        parameters.is_valid(raise_exception=True)
        return Response({"tags": suggest_tags(key, request=request, **parameters.validated_data)})
