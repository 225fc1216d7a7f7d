from django.urls import include, path

from soundsearch.views.search import search_page

app_name = "soundsearch"

urlpatterns = [
    path("", search_page, name="search"),
    path("api/", include("soundsearch.api.urls")),
]
