from django.contrib import admin
from django.urls import include, path

from soundsearch.admin import SoundLabelMixin
from soundsearch.sources import get_source


@admin.register(get_source().model)
class SoundAdmin(SoundLabelMixin, admin.ModelAdmin):
    pass


urlpatterns = [path("admin/", admin.site.urls), path("find/", include("soundsearch.urls"))]
