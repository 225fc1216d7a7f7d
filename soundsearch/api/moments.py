from typing import Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from classifier.segmentation.export import FORMATS
from classifier.taxonomy import LABELS
from soundsearch.api.base import SoundSearchView, documented
from soundsearch.retrieval import timeline
from soundsearch.retrieval.excerpts import MAX_SECONDS
from soundsearch.views.excerpts import excerpt_response
from soundsearch.views.timeline import export_response


@extend_schema_serializer(component_name="SoundSearchMoment")
class MomentSerializer(serializers.Serializer[Any]):
    start = serializers.FloatField()
    end = serializers.FloatField()
    event = serializers.ChoiceField(LABELS)
    probability = serializers.FloatField()


@extend_schema_serializer(component_name="SoundSearchTimeline")
class TimelineSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(source="recording.state")
    duration = serializers.FloatField(source="recording.duration", allow_null=True)
    threshold = serializers.FloatField()
    moments = MomentSerializer(many=True)
    matches = MomentSerializer(many=True, help_text="What sounds like `query`, the best first.")


class MomentsView(SoundSearchView):
    parameters = ("threshold", "query", "export")

    @documented(
        operation_id="soundsearch_moments",
        parameters=[
            OpenApiParameter("threshold", float, description="The lowest probability, from 0.2."),
            OpenApiParameter("query", description="Words to look for inside the recording."),
            OpenApiParameter("export", enum=list(FORMATS), description="Answer with this file."),
        ],
        responses={200: TimelineSerializer, 404: OpenApiResponse(dict, "No such sound.")},
    )
    def get(self, request: Request, key: str) -> HttpResponse:
        """The moments of a long recording."""
        found = timeline(
            key,
            request=request,
            threshold=request.query_params.get("threshold"),
            query=request.query_params.get("query", ""),
        )
        if name := request.query_params.get("export"):
            return export_response(found, name)
        return Response(TimelineSerializer(found).data)


class ExcerptView(SoundSearchView):
    parameters = ("start", "end", "export")

    @documented(
        operation_id="soundsearch_excerpt",
        parameters=[
            OpenApiParameter("start", float, description="In seconds. By default, 0."),
            OpenApiParameter("end", float, description=f"At most {MAX_SECONDS} s later."),
            OpenApiParameter("export", enum=["wav"], description="A download, in full quality."),
        ],
        responses={
            (200, "audio/wav"): bytes,
            403: OpenApiResponse(dict, "The site gives out only a preview of this sound."),
            404: OpenApiResponse(dict, "No such sound."),
            429: OpenApiResponse(dict, "Too many excerpts in a minute."),
        },
    )
    def get(self, request: Request, key: str) -> HttpResponseBase:
        """A stretch of a sound, cut to the sample."""
        return excerpt_response(request, key)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
