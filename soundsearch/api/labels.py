from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.parsers import FormParser, JSONParser, MultiPartParser
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from soundsearch import labelling
from soundsearch.api.base import SoundSearchView, documented
from soundsearch.labelling import Target, review
from soundsearch.models import Moment
from soundsearch.retrieval.references import locate_among
from soundsearch.sources import get_source


class IsModerator(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.user is not None and get_source().can_moderate(request)


@extend_schema_serializer(component_name="SoundSearchChange")
class ChangeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    action = serializers.CharField()
    previous = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    author = serializers.CharField()
    made_at = serializers.DateTimeField()


@extend_schema_serializer(component_name="SoundSearchLabel")
class LabelSerializer(serializers.Serializer[Any]):
    label = serializers.CharField(help_text="For a moment, an event or `rejected`.")  # type: ignore[assignment]
    revision = serializers.IntegerField(
        default=0, help_text="The correction in force, as you last saw it. 0 if there was none."
    )
    history = ChangeSerializer(many=True, read_only=True)


_ANSWERS = {200: LabelSerializer, 404: OpenApiResponse(dict, "No such sound or moment.")}
_CONFLICT = {409: OpenApiResponse(dict, "`revision` is not the correction in force.")}


class LabelView(SoundSearchView):
    parameters = ("revision",)
    parser_classes = (JSONParser, FormParser, MultiPartParser)

    def get_permissions(self) -> Sequence[Any]:
        return [*super().get_permissions(), IsModerator()]

    @documented(operation_id="soundsearch_label", responses=_ANSWERS)
    def get(self, request: Request, key: str) -> Response:
        """The label and history of a sound, or of a moment given as `id@second`."""
        return _answer(_target(request, key))

    @documented(
        operation_id="soundsearch_relabel", request=LabelSerializer, responses=_ANSWERS | _CONFLICT
    )
    def post(self, request: Request, key: str) -> Response:
        """Correct or confirm the label."""
        target, sent = _target(request, key), LabelSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        try:
            labelling.correct(target, user=request.user, **sent.validated_data)
        except labelling.Conflict as error:
            return Response({"detail": str(error)}, 409)
        except ValueError as error:
            raise ValidationError({"label": [str(error)]}) from error
        return _answer(target)

    @documented(
        operation_id="soundsearch_undo",
        parameters=[OpenApiParameter("revision", int, required=True)],
        responses=_ANSWERS | _CONFLICT,
    )
    def delete(self, request: Request, key: str) -> Response:
        """Undo the correction `revision`."""
        target = _target(request, key)
        with suppress(labelling.Conflict):
            for correction in target.in_force():
                if str(correction.pk) == request.query_params.get("revision"):
                    labelling.undo(correction, request.user)
                    return _answer(target)
        return Response({"detail": _("That revision is not the correction in force.")}, 409)


def _target(request: Request, key: str) -> Target:
    for hit in locate_among(
        [key], review.reviewable_entries(request), review.reviewable_moments(request)
    ):
        return (
            Target.of(Moment.objects.get(pk=hit.moment_id))
            if hit.moment_id
            else Target(hit.entry_id)
        )
    raise NotFound(_("There is no such sound."))


def _answer(target: Target) -> Response:
    in_force = target.in_force()
    state = {
        "label": (in_force[0].label or labelling.REJECTED) if in_force else target.label(),
        "revision": in_force[0].pk if in_force else 0,
        "history": target.history()[:50],
    }
    return Response(LabelSerializer(state).data)
