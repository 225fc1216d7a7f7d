from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

from classifier.categories.tree import split
from classifier.search.query import Mode, Query
from classifier.taxonomy import EVENTS, KINDS
from soundsearch.models import State
from soundsearch.retrieval import Page
from soundsearch.retrieval.criteria import has_categories


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string"}]})
class KeyField(serializers.Field):  # type: ignore[type-arg]
    """The host's primary key."""

    def to_representation(self, value: Any) -> int | str:
        return value if isinstance(value, int) else str(value)


@extend_schema_field({"type": "string", "format": "uri"})
class AbsoluteURLField(serializers.Field):  # type: ignore[type-arg]
    def to_representation(self, value: str) -> str:
        return str(self.context["request"].build_absolute_uri(value))


@extend_schema_serializer(component_name="SoundSearchResult")
class ResultSerializer(serializers.Serializer[Any]):
    id = KeyField()
    title = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField())
    duration = serializers.FloatField(allow_null=True, help_text="Seconds; null if not known yet.")
    category = serializers.CharField(allow_null=True, help_text="What it is, such as Dog.")
    category_parent = serializers.CharField(allow_null=True, help_text="It may come alone.")
    kind = serializers.ChoiceField(KINDS, allow_null=True)
    event = serializers.ChoiceField(EVENTS, allow_null=True, help_text="Only if environmental.")
    probability = serializers.FloatField(allow_null=True, help_text="Of the event, else the kind.")
    state = serializers.ChoiceField(State.values)
    url = AbsoluteURLField(allow_null=True)
    audio_url = AbsoluteURLField(allow_null=True)
    start = serializers.FloatField(allow_null=True, help_text="Seconds, if this is a moment.")
    end = serializers.FloatField(allow_null=True)
    distance = serializers.FloatField(allow_null=True, help_text="From the example, 0 to 2.")
    matched = serializers.ChoiceField(["text", "sound", "both"], allow_null=True)
    site_classes = serializers.ListField(child=serializers.CharField())
    explanation = serializers.DictField(
        child=serializers.FloatField(),
        allow_null=True,
        help_text="With `explain`: its score's parts.",
    )
    group = serializers.CharField(allow_null=True, help_text="Its group, as a filter takes it.")
    others_in_group = serializers.IntegerField(allow_null=True, help_text="If `group` was given.")

    def get_fields(self) -> dict[str, Any]:
        # A serializer keeps its own fields under this name.
        return {
            **super().get_fields(),
            "fields": serializers.DictField(help_text="The host's own."),
        }


@extend_schema_serializer(component_name="SoundSearchFacetValue")
class FacetValueSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(help_text="What a filter takes.")
    label = serializers.CharField(required=False, help_text="Only if the value is a key.")  # type: ignore[assignment]
    parent = serializers.CharField(required=False, help_text="Only for a category.")  # type: ignore[assignment]
    count = serializers.IntegerField()


@extend_schema_serializer(component_name="SoundSearchReading")
class ReadingSerializer(serializers.Serializer[Any]):
    mode = serializers.ChoiceField([mode.value for mode in Mode], source="mode.value")
    words = serializers.CharField(source="text")
    heard = serializers.CharField(allow_null=True, help_text="The class that the query asks for.")
    excluded = serializers.SerializerMethodField(help_text="What the query leaves out.")

    def get_excluded(self, query: Query) -> list[str]:
        return [token.text for token in query.excluded]


@extend_schema_serializer(component_name="SoundSearchPage")
class PageSerializer(serializers.Serializer[Page]):
    count = serializers.IntegerField()
    next = serializers.SerializerMethodField()
    previous = serializers.SerializerMethodField()
    results = ResultSerializer(many=True)
    approximate = serializers.SerializerMethodField(help_text="Some of the counts are estimates.")
    count_capped = serializers.BooleanField(
        source="total.approximate", help_text="`count` is an estimate."
    )
    facets = serializers.SerializerMethodField()
    corrected = serializers.CharField(allow_null=True, help_text="What a misspelt query became.")
    alternative = serializers.CharField(allow_null=True, help_text="Another reading, to offer.")
    longer = serializers.IntegerField(
        source="longer.value", help_text="Matches left out for their length."
    )
    classes = serializers.SerializerMethodField(help_text="The words' matches for each class.")
    classes_capped = serializers.SerializerMethodField(help_text="`classes` are estimates.")
    reading = ReadingSerializer()
    ignored = serializers.SerializerMethodField(help_text="The parameters that meant nothing.")

    def get_next(self, page: Page) -> str | None:
        return self._link(page.criteria.page + 1) if page.has_next else None

    def get_previous(self, page: Page) -> str | None:
        return self._link(page.criteria.page - 1) if page.has_previous else None

    def get_approximate(self, page: Page) -> bool:
        facets = (count for values in page.facets.values() for count in values.values())
        counts = (page.total, page.longer, *page.classes.values(), *facets)
        return any(count.approximate for count in counts)

    @extend_schema_field(serializers.DictField(child=FacetValueSerializer(many=True)))
    def get_facets(self, page: Page) -> dict[str, list[dict[str, Any]]]:
        return {
            name: [
                {
                    "value": value,
                    "count": count.value,
                    **_about(name, value, page.labels[name][value]),
                }
                for value, count in values.items()
            ]
            for name, values in page.facets.items()
        }

    def get_ignored(self, page: Page) -> list[str]:
        return self.context["ignored"]

    def get_classes(self, page: Page) -> dict[str, int]:
        return {label: count.value for label, count in page.classes.items() if label}

    def get_classes_capped(self, page: Page) -> bool:
        return any(count.approximate for count in page.classes.values())

    def _link(self, number: int) -> str:
        return replace_query_param(self.context["request"].build_absolute_uri(), "page", number)


def _about(facet: str, value: str, label: str) -> dict[str, Any]:
    parent, name = split(label) if facet == "category" and has_categories() else (None, None)
    label = name or label
    return ({} if label == value else {"label": label}) | ({"parent": parent} if name else {})
