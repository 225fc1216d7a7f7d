from typing import Any

from django.urls import path, reverse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch.api.base import SoundSearchView
from soundsearch.api.endpoints import ENDPOINTS


class SchemaView(SoundSearchView):
    def get(self, request: Request) -> Response:
        """The OpenAPI schema of this app alone: the rest of the host's API may be private."""
        root = reverse("soundsearch:api-schema").removesuffix("schema/").lstrip("/")
        patterns = [
            path(f"{root}{url.pattern}", _with_schema(url.callback).as_view()) for url in ENDPOINTS
        ]
        schema = SchemaGenerator(patterns=patterns).get_schema(public=True)
        schema["info"] = {"title": "Sound search", "version": "1"}
        return Response(schema)


def _with_schema(view: Any) -> Any:
    return type(view.cls.__name__, (view.cls,), {"schema": AutoSchema()})
