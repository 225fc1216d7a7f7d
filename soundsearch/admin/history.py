from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from soundsearch import labelling
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.admin.searching import with_text
from soundsearch.labelling import review
from soundsearch.models import Correction
from soundsearch.sources import get_source
from soundsearch.templatetags.soundsearch_formats import time_span

_NAMED = 10


class CorrectionAdmin(ModeratorAdmin):
    list_display = ("when", "sound", "change", "active")
    list_filter = ("active", "action")
    list_select_related = ("entry", "site_class")
    search_fields = ("author",)
    actions = ("undo",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Correction]:
        return Correction.objects.filter(review.is_reviewable(request, "entry__"))

    def described(self, rows: list[Any]) -> list[Any]:
        source = get_source()
        sounds = source.sounds().in_bulk([row.entry.sound_id for row in rows])
        for row in rows:
            row.title = source.title(sound) if (sound := sounds.get(row.entry.sound_id)) else ""
        return rows

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Correction], search_term: str
    ) -> tuple[QuerySet[Correction], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        found = Q(author__icontains=term) | Q(label__iexact=term) | Q(site_class__name__iexact=term)
        found |= Q(is_category=True, label__icontains=term)
        return queryset.filter(found | with_text(term, request, "entry__")), False

    @admin.display(description=_("when"), ordering="made_at")
    def when(self, row: Any) -> str:
        time = localize(timezone.template_localtime(row.made_at))  # type: ignore[attr-defined]
        return format_html("{}<br><small>{}</small>", time, row.author)

    @admin.display(description=_("change"), ordering="action")
    def change(self, row: Any) -> str:
        return format_html("{}<br><small>{}</small>", row, row.get_action_display())

    @admin.display(description=_("sound"))
    def sound(self, row: Any) -> str:
        title = row.title or _("Untitled")
        if row.site_class_id:
            return format_html(
                '<a href="{}">{}</a>', self.url("siteclass_teach", row.site_class_id), title
            )
        if row.start is None:
            return format_html('<a href="{}">{}</a>', self.url("entry_change", row.entry_id), title)
        url = f"{self.url('moment_at')}?{urlencode({'sound': row.entry.sound_id, 'at': row.start})}"
        return format_html('<a href="{}">{}, {}</a>', url, title, time_span(row))

    @admin.action(description=_("Undo the selected"))
    def undo(self, request: HttpRequest, queryset: QuerySet[Correction]) -> None:
        undone: list[Correction] = []
        refused = 0
        # Newest first: undoing one puts the one before it in force, which may be selected too.
        for correction in queryset.order_by("-pk"):
            try:
                labelling.undo(correction, request.user)
                undone.append(correction)
            except labelling.Conflict:
                refused += 1
        if undone:
            names = [row.title for row in self.described(undone[:_NAMED])]
            names += ["…"] * (len(undone) > _NAMED)
            message = ngettext(
                "Undid %(count)d change: %(names)s.",
                "Undid %(count)d changes: %(names)s.",
                len(undone),
            )
            messages.success(request, message % {"count": len(undone), "names": ", ".join(names)})
        if refused:
            refusal = _("Only a correction in force can be undone. Not in force: %d.")
            messages.warning(request, refusal % refused)
