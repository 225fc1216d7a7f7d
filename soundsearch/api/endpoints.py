"""The endpoints that the schema describes."""

from django.urls import path

from soundsearch.api.labels import LabelView
from soundsearch.api.moments import ExcerptView, MomentsView
from soundsearch.api.query_files import ExamplesView
from soundsearch.api.search import SearchView, SuggestView
from soundsearch.api.tags import TagsView

ENDPOINTS = [
    path("search/", SearchView.as_view(), name="api-search"),
    path("suggest/", SuggestView.as_view(), name="api-suggest"),
    path("examples/", ExamplesView.as_view(), name="api-examples"),
    path("sounds/<path:key>/moments/", MomentsView.as_view(), name="api-moments"),
    path("sounds/<path:key>/excerpt/", ExcerptView.as_view(), name="api-excerpt"),
    path("sounds/<path:key>/tags/", TagsView.as_view(), name="api-tags"),
    path("sounds/<path:key>/label/", LabelView.as_view(), name="api-label"),
]
