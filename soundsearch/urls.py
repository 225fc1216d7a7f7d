from django.urls import include, path

from soundsearch.views.examples import send_example
from soundsearch.views.search import search_page

app_name = "soundsearch"

urlpatterns = [
    path("", search_page, name="search"),
    path("example/", send_example, name="example"),
    path("api/", include("soundsearch.api.urls")),
]
