from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.db.models import OuterRef, Subquery, Value
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from soundsearch.models import Entry
from soundsearch.sources import get_source
from soundsearch.templatetags.soundsearch_formats import percent
from soundsearch.text.vocabulary import CLASSES


class SoundLabelMixin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Adds `sound_label` to the list and the form of the host's own sound admin."""

    def get_queryset(self, request: HttpRequest) -> Any:
        entry = Entry.objects.filter(sound=OuterRef("pk"))
        names = ("id", "label", "probability", "category")
        columns = {f"soundsearch_{name}": Subquery(entry.values(name)) for name in names}
        may_open = Value(get_source().can_moderate(request))
        return super().get_queryset(request).annotate(**columns, soundsearch_may_open=may_open)

    def get_list_display(self, request: HttpRequest) -> Any:
        return list(dict.fromkeys([*super().get_list_display(request), "sound_label"]))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return list(dict.fromkeys([*super().get_readonly_fields(request, obj), "sound_label"]))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if obj is None or "sound_label" in flatten_fieldsets(fieldsets):
            return fieldsets
        return [*fieldsets, (None, {"fields": ["sound_label"]})]

    @admin.display(description=_("sounds like"), ordering="soundsearch_label")
    def sound_label(self, sound: Any) -> str:
        if not (label := getattr(sound, "soundsearch_label", "")):
            return self.get_empty_value_display()
        text = f"{CLASSES[label].title} {percent(sound.soundsearch_probability)}"
        text = f"{path}, {text}" if (path := sound.soundsearch_category) else text
        if not sound.soundsearch_may_open:
            return text
        try:
            url = reverse(
                f"{self.admin_site.name}:soundsearch_entry_change", args=[sound.soundsearch_id]
            )
        except NoReverseMatch:  # A site of the host's own, without the app's pages.
            return text
        return format_html('<a href="{}">{}</a>', url, text)
