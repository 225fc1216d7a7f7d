from django.contrib import admin

from demo.sounds.models import Sound, Tag
from soundsearch.admin import SoundLabelMixin


@admin.register(Sound)
class SoundAdmin(SoundLabelMixin, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ("title", "is_public", "owner", "downloads")
    list_filter = ("is_public",)
    list_select_related = ("owner",)
    search_fields = ("title",)
    autocomplete_fields = ("tags",)


@admin.register(Tag)
class TagAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    search_fields = ("name",)
