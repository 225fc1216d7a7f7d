from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from classifier.segmentation.export import FORMATS
from classifier.taxonomy import GAVER_EVENTS
from soundsearch.api.base import SoundSearchView, documented
from soundsearch.retrieval import timeline
from soundsearch.views.timeline import export_response


@extend_schema_serializer(component_name="SoundSearchMoment")
class MomentSerializer(serializers.Serializer[Any]):
    start = serializers.FloatField()
    end = serializers.FloatField()
    event = serializers.ChoiceField(GAVER_EVENTS)
    probability = serializers.FloatField()


@extend_schema_serializer(component_name="SoundSearchTimeline")
class TimelineSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(source="recording.state")
    duration = serializers.FloatField(source="recording.duration", allow_null=True)
    threshold = serializers.FloatField()
    moments = MomentSerializer(many=True)


class MomentsView(SoundSearchView):
    @documented(
        operation_id="soundsearch_moments",
        parameters=[
            OpenApiParameter("threshold", float, description="The lowest probability, from 0.2."),
            OpenApiParameter("export", enum=list(FORMATS), description="Answer with this file."),
        ],
        responses={200: TimelineSerializer, 404: OpenApiResponse(dict, "No such sound.")},
    )
    def get(self, request: Request, key: str) -> HttpResponse:
        """The moments of a long recording."""
        found = timeline(key, request=request, threshold=request.query_params.get("threshold"))
        if name := request.query_params.get("export"):
            return export_response(found, name)
        return Response(TimelineSerializer(found).data)
