from django.urls import path

from soundsearch.api.endpoints import ENDPOINTS
from soundsearch.api.schema import SchemaView
from soundsearch.models.transactions import without_request_transaction

urlpatterns = without_request_transaction(
    [*ENDPOINTS, path("schema/", SchemaView.as_view(), name="api-schema")]
)
