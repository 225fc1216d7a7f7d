from django.urls import path

from soundsearch.api.examples import ExamplesView
from soundsearch.api.labels import LabelView
from soundsearch.api.moments import MomentsView
from soundsearch.api.schema import SchemaView
from soundsearch.api.search import SearchView
from soundsearch.models.transactions import without_request_transaction

urlpatterns = without_request_transaction(
    [
        path("search/", SearchView.as_view(), name="api-search"),
        path("examples/", ExamplesView.as_view(), name="api-examples"),
        path("sounds/<path:key>/moments/", MomentsView.as_view(), name="api-moments"),
        path("sounds/<path:key>/label/", LabelView.as_view(), name="api-label"),
        path("schema/", SchemaView.as_view(), name="api-schema"),
    ]
)
