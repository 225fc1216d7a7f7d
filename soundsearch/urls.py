from django.urls import include, path

from soundsearch.models.transactions import without_request_transaction
from soundsearch.views.excerpts import excerpt_for_page
from soundsearch.views.labels import labels_fragment
from soundsearch.views.query_files import send_example
from soundsearch.views.search import search_page, suggestions
from soundsearch.views.timeline import timeline_page

app_name = "soundsearch"

urlpatterns = without_request_transaction(
    [
        path("", search_page, name="search"),
        path("suggest/", suggestions, name="suggest"),
        path("example/", send_example, name="example"),
        path("sounds/<path:key>/timeline/", timeline_page, name="timeline"),
        path("sounds/<path:key>/excerpt/", excerpt_for_page, name="excerpt"),
        path("labels/<path:key>/", labels_fragment, name="labels"),
        path("api/", include("soundsearch.api.urls")),
    ]
)
