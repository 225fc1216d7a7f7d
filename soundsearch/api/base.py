from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.db.models import QuerySet
from django.utils.module_loading import import_string
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from soundsearch.api.parameters import ignored
from soundsearch.conf import options
from soundsearch.retrieval import NotAnalysed, SearchError, SearchUnavailable
from soundsearch.sources import get_source

Method = TypeVar("Method", bound=Callable[..., Any])


def documented(
    schema: type[AutoSchema] = AutoSchema, **description: Any
) -> Callable[[Method], Method]:
    """`extend_schema`, for a host whose `DEFAULT_SCHEMA_CLASS` need not be drf-spectacular's."""

    def decorate(method: Method) -> Method:
        vars(method)["kwargs"] = {"schema": schema}
        return extend_schema(**description)(method)

    return decorate


class SoundSearchView(APIView):
    """Keeps the host's authentication, permissions and throttles, and no other default.

    What a caller may see is decided by `SoundSource.visible`, as it is on the page.
    """

    renderer_classes = (JSONRenderer,)
    versioning_class = None
    schema: Any = None  # The host's own schema generator, whichever it is, passes these views by.

    parameters: Sequence[str] = ()
    """The names that its query string may have."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.ignored = ignored(request.query_params, self.parameters)

    def get_queryset(self) -> QuerySet[Any]:
        """DRF's model permissions ask which model the view is about."""
        return get_source().sounds().none()

    def get_permissions(self) -> Sequence[Any]:
        if chosen := options().API_PERMISSIONS:
            return [import_string(path)() for path in chosen]
        classes: list[Any] = list(api_settings.DEFAULT_PERMISSION_CLASSES if chosen is None else [])
        # DRF's views opt out of that middleware, which would open a closed site through its API.
        if any(path.endswith("LoginRequiredMiddleware") for path in settings.MIDDLEWARE):
            classes.append(IsAuthenticated)
        return [permission() for permission in classes]

    def check_permissions(self, request: Request) -> None:
        try:
            super().check_permissions(request)
        except AttributeError:
            if request.user is not None:
                raise
            # A permission that expects a user has met DRF's `UNAUTHENTICATED_USER = None`.
            self.permission_denied(request)
        if request.user is None and apps.is_installed("django.contrib.auth"):
            # The host's `visible` is written for its pages, where a visitor always has a user.
            request.user = import_string("django.contrib.auth.models.AnonymousUser")()

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, SearchUnavailable):
            return Response({"detail": str(error)}, error.status, headers={"Retry-After": "10"})
        if isinstance(error, NotAnalysed):
            return Response({"detail": str(error), "pending": error.pending}, error.status)
        if isinstance(error, SearchError):
            return Response({error.parameter: [str(error)]}, error.status)
        return super().handle_exception(error)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # An export's format is set by its parameter, whatever the `Accept` header lists.
        return super().perform_content_negotiation(request, force or "export" in request.GET)
