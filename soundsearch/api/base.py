from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import QuerySet
from django.utils.module_loading import import_string
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.views import APIView

from soundsearch.conf import options
from soundsearch.sources import get_source

Method = TypeVar("Method", bound=Callable[..., Any])


def documented(**description: Any) -> Callable[[Method], Method]:
    """`extend_schema`, for a host whose `DEFAULT_SCHEMA_CLASS` need not be drf-spectacular's."""

    def decorate(method: Method) -> Method:
        vars(method)["kwargs"] = {"schema": AutoSchema}
        return extend_schema(**description)(method)

    return decorate


class SoundSearchView(APIView):
    """Keeps the host's authentication and throttles, but not its other project-wide defaults.

    What a caller may see is decided by `SoundSource.visible`, as it is on the page.
    """

    renderer_classes = (JSONRenderer,)
    versioning_class = None
    schema: Any = None  # The host's own schema generator, whichever it is, passes these views by.

    def get_queryset(self) -> QuerySet[Any]:
        """DRF's model permissions ask which model the view is about."""
        return get_source().sounds().none()

    def get_permissions(self) -> Sequence[Any]:
        if chosen := options().API_PERMISSIONS:
            return [import_string(path)() for path in chosen]
        # DRF's views opt out of that middleware, which would open a closed site through its API.
        is_closed = any(path.endswith("LoginRequiredMiddleware") for path in settings.MIDDLEWARE)
        return [IsAuthenticated()] if is_closed else []
