from typing import Any

from django.urls import reverse
from drf_spectacular.utils import OpenApiResponse, extend_schema_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch.api.base import SoundSearchView, documented
from soundsearch.query_files import senders, storage


@extend_schema_serializer(component_name="SoundSearchExample")
class ExampleSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(write_only=True)
    id = serializers.UUIDField(read_only=True)
    results = serializers.URLField(read_only=True, help_text="Answers 409 until it is analysed.")


class ExamplesView(SoundSearchView):
    parser_classes = (MultiPartParser,)

    @documented(
        operation_id="soundsearch_send_example",
        request=ExampleSerializer,
        responses={
            202: ExampleSerializer,
            413: OpenApiResponse(dict, "The file is too large."),
            429: OpenApiResponse(dict, "Too many files in a minute."),
            503: OpenApiResponse(dict, "Too many files are waiting for a worker."),
        },
    )
    def post(self, request: Request) -> Response:
        """Send a file to search by. Ask for its results as the same user, or with the cookie."""
        sent = ExampleSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        try:
            example = storage.submit(sent.validated_data["file"], request)
        except storage.Refused as error:
            return Response({"detail": str(error)}, error.status)
        url = request.build_absolute_uri(
            f"{reverse('soundsearch:api-search')}?example={example.pk}"
        )
        response = Response({"id": example.pk, "results": url}, 202, headers={"Location": url})
        senders.remember_sender(request, response)
        return response
