"""The lists of sounds and of moments, with their bulk actions."""

from typing import Any

import numpy as np
from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from classifier.taxonomy import GAVER_EVENTS
from soundsearch import labelling
from soundsearch.admin import filters, queue, status, transfer
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.engines.conditions import all_of
from soundsearch.indexing.reconciling import requeue
from soundsearch.labelling import label_files, review
from soundsearch.models import Correction, Entry, Priority
from soundsearch.models.lookups import has_integer_keys, id_list
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.query import read
from soundsearch.retrieval.results import Hit, results_by_hit
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.words import Words, without
from soundsearch.text.vocabulary import CLASSES, LABEL_CHOICES
from soundsearch.work import publishing

MAX_BULK = 2000
_MOST_FOUND = 500_000


class _SoundActionForm(ActionForm):
    label = forms.ChoiceField(label=_("as"), choices=[("", "–"), *LABEL_CHOICES], required=False)


class _MomentActionForm(ActionForm):
    label = forms.ChoiceField(
        label=_("as"),
        choices=[("", "–"), *(choice for choice in LABEL_CHOICES if choice[0] in GAVER_EVENTS)],
        required=False,
    )


def sounds_with_text(query: str, request: HttpRequest) -> np.ndarray:
    """Hidden ones too. The caller limits them to what the moderator may see."""
    reading = read(query[:MAX_QUERY_LENGTH], literal=True)
    wanted = all_of(Words(reading.required).matches(), without(reading.excluded, literal=True))
    try:
        with searching(request) as index:
            if (found := index.items.sounds(wanted, _MOST_FOUND)) is not None:
                return found
        messages.error(request, _("Over %d sounds match. Add a word.") % _MOST_FOUND)
    except SearchUnavailable as error:
        messages.error(request, str(error))
    return np.zeros(0, int)


class _LabelledAdmin(ModeratorAdmin):
    search_fields = ("label",)  # Only makes the box appear: the text index does the searching.
    path_to_entry = ""

    def describe(self, rows: list[Any]) -> None:
        results = results_by_hit(list(map(Hit.of, rows)))
        for row in rows:
            row.result = results.get(Hit.of(row))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if search_term.strip():
            number = "sound" if has_integer_keys() else "pk"
            found = id_list(sounds_with_text(search_term, request).tolist())
            queryset = queryset.filter(**{f"{self.path_to_entry}{number}__in": found})
        return queryset, False

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        self.require_moderator(request)
        if (row := self.get_object(request, object_id)) is None:
            raise Http404
        return queue.one(self, request, row)

    @admin.display(description=_("sound"))
    def name(self, row: Any) -> str:
        url = self.url(f"{self.opts.model_name}_change", row.pk)
        return render_to_string("soundsearch/admin/name.html", {"result": row.result, "url": url})

    @admin.display(description=_("listen"))
    def player(self, row: Any) -> str:
        player = render_to_string("soundsearch/parts/player.html", {"result": row.result})
        family = CLASSES[row.label].family if row.label else "other"
        return format_html('<div class="ss ss-cell ss-{}">{}</div>', family, player)

    @admin.display(description=_("label"), ordering="probability")
    def effective_label(self, row: Any) -> str:
        return render_to_string("soundsearch/admin/label.html", {"row": row})

    @admin.action(description=_("Relabel the selected"))
    def relabel(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        if label := request.POST.get("label"):
            self.correct_all(request, queryset, label)
        else:
            messages.error(request, _("Choose the new label, beside the action."))

    @admin.action(description=_("Confirm the selected"))
    def confirm(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.correct_all(request, queryset.exclude(label=""), None)

    def correct_all(self, request: HttpRequest, queryset: QuerySet[Any], label: str | None) -> None:
        """An empty `label` confirms the label that the page showed for each row."""
        rows = list(queryset[: MAX_BULK + 1])
        if len(rows) > MAX_BULK:
            messages.error(request, _("Select at most %d at a time, or import a file.") % MAX_BULK)
            return
        conflicts = 0
        for row in rows:
            # The moderator has seen no correction of a row that was on another page.
            revision, seen, audio, *_rest = f"{request.POST.get(f'seen-{row.pk}', '0')}  ".split(
                " "
            )
            try:
                target, chosen = labelling.Target.of(row), label or seen or row.label
                labelling.correct(target, chosen, request.user, int(revision), audio)
            except (labelling.Conflict, ValueError):
                conflicts += 1
        if saved := len(rows) - conflicts:
            messages.success(
                request, ngettext("Saved %d label.", "Saved %d labels.", saved) % saved
            )
        if conflicts:
            message = ngettext(
                "Left %d as it was: it has a change that this page did not show you.",
                "Left %d as they were: they have changes that this page did not show you.",
                conflicts,
            )
            messages.warning(request, message % conflicts)


class EntryAdmin(_LabelledAdmin):
    list_display = ("name", "player", "effective_label", "heard", "progress")
    list_filter = (filters.Kind, filters.Event, filters.Confidence, "state", filters.Corrected)
    list_select_related = ("prediction",)
    actions = ("relabel", "confirm", "reanalyse", "export")
    action_form = _SoundActionForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return review.reviewable_entries(request)

    def get_urls(self) -> list[URLPattern]:
        views = {
            "review": queue.next_in_queue,
            "status": status.status_page,
            "import": transfer.import_page,
            "export": transfer.export_all,
        }
        return [*(self.route(name, view) for name, view in views.items()), *super().get_urls()]

    @admin.display(description=_("the model hears"), ordering="doubt")
    def heard(self, row: Entry) -> str:
        return render_to_string("soundsearch/admin/heard.html", {"guesses": queue.top_guesses(row)})

    @admin.display(description=_("state"), ordering="state")
    def progress(self, row: Entry) -> str:
        return format_html("{}<br><small>{}</small>", row.get_state_display(), row.reason)

    @admin.action(description=_("Analyse the selected again"))
    def reanalyse(self, request: HttpRequest, queryset: QuerySet[Entry]) -> None:
        is_few = not queryset[publishing.WINDOW :].exists()
        count = requeue(queryset, Priority.UPLOAD if is_few else Priority.BACKFILL)
        messages.success(request, ngettext("Queued %d sound.", "Queued %d sounds.", count) % count)

    @admin.action(description=_("Export the corrections of the selected"))
    def export(self, request: HttpRequest, queryset: QuerySet[Entry]) -> HttpResponse:
        return transfer.csv_response(
            label_files.export(Correction.objects.filter(entry__in=queryset))
        )


class MomentAdmin(_LabelledAdmin):
    list_display = ("name", "player", "effective_label")
    list_filter = (filters.Event, filters.Confidence, filters.Corrected)
    actions = ("relabel", "confirm", "reject")
    action_form = _MomentActionForm
    path_to_entry = "entry__"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return review.reviewable_moments(request)

    @admin.action(description=_("Reject the selected: they are no event"))
    def reject(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.correct_all(request, queryset, labelling.REJECTED)
