from django.urls import include, path

from soundsearch.views.examples import send_example
from soundsearch.views.search import search_page
from soundsearch.views.timeline import timeline_page

app_name = "soundsearch"

urlpatterns = [
    path("", search_page, name="search"),
    path("example/", send_example, name="example"),
    path("sounds/<path:key>/timeline/", timeline_page, name="timeline"),
    path("api/", include("soundsearch.api.urls")),
]
