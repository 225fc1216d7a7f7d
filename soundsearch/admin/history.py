from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from soundsearch import labelling
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.labelling import review
from soundsearch.models import Correction
from soundsearch.sources import get_source


class CorrectionAdmin(ModeratorAdmin):
    list_display = ("made_at", "author", "sound", "action", "previous", "label", "active")
    list_filter = ("active", "action")
    list_select_related = ("entry",)
    search_fields = ("author",)
    actions = ("undo",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Correction]:
        return Correction.objects.filter(review.is_reviewable(request, "entry__"))

    def describe(self, rows: list[Any]) -> None:
        source = get_source()
        sounds = source.sounds().in_bulk([row.entry.sound_id for row in rows])
        for row in rows:
            row.title = source.title(sound) if (sound := sounds.get(row.entry.sound_id)) else ""

    @admin.display(description=_("sound"))
    def sound(self, row: Any) -> str:
        span = "" if row.start is None else f"{row.start:.1f}–{row.end:.1f} s"
        url = self.url("entry_change", row.entry_id)
        return format_html('<a href="{}">{}</a> {}', url, row.title or _("Untitled"), span)

    @admin.action(description=_("Undo the selected"))
    def undo(self, request: HttpRequest, queryset: QuerySet[Correction]) -> None:
        undone = refused = 0
        # Newest first: undoing one puts the one before it in force, which may be selected too.
        for correction in queryset.order_by("-pk"):
            try:
                labelling.undo(correction, request.user)
                undone += 1
            except labelling.Conflict:
                refused += 1
        if undone:
            messages.success(
                request, ngettext("Undid %d change.", "Undid %d changes.", undone) % undone
            )
        if refused:
            message = _("Only a correction in force can be undone. Not in force: %d.")
            messages.warning(request, message % refused)
