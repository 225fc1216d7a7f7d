"""The lists of sounds and of moments, with their bulk actions."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.db.models import Max, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from classifier.taxonomy import GAVER_EVENTS, LABELS
from soundsearch import labelling
from soundsearch.admin import filters, queue, status, transfer
from soundsearch.admin.base import KeysFirstPaginator, ModeratorAdmin
from soundsearch.admin.searching import with_text
from soundsearch.engines.plan import Hit
from soundsearch.indexing.reconciling import requeue
from soundsearch.labelling import bulk, review
from soundsearch.labelling.corrections import is_done_already
from soundsearch.models import Correction, Entry, Priority
from soundsearch.models.categories import current_tree
from soundsearch.retrieval.results import load_results, results_by_hit
from soundsearch.text.vocabulary import CLASSES, LABEL_CHOICES
from soundsearch.work import publishing

MAX_BULK, _NAMED = 2000, 20


def _category_choices() -> list[tuple[str, Any]]:
    tree = current_tree()
    groups = (
        (parent, [(parent, parent), *((each.path, each.name) for each in tree.under(parent))])
        for parent in tree.parents
    )
    return [("", "–"), *groups]


class _SoundActionForm(ActionForm):
    label = forms.ChoiceField(label=_("as"), choices=[("", "–"), *LABEL_CHOICES], required=False)
    category = forms.ChoiceField(label=_("category"), choices=_category_choices, required=False)


class _MomentActionForm(_SoundActionForm):
    label = forms.ChoiceField(
        label=_("as"),
        choices=[("", "–"), *(choice for choice in LABEL_CHOICES if choice[0] in GAVER_EVENTS)],
        required=False,
    )


class _LabelledAdmin(ModeratorAdmin):
    search_fields = ("label",)  # Only makes the box appear: the text index does the searching.
    path_to_entry = ""
    paginator = KeysFirstPaginator

    def described(self, rows: list[Any]) -> list[Any]:
        results = results_by_hit(list(map(Hit.of, rows)))
        for row in rows:
            row.result = results.get(Hit.of(row))
        # A sound that was deleted without a signal keeps its entry until the next reconcile.
        if rows := [row for row in rows if row.result]:
            rows[0].newest_correction = Correction.objects.aggregate(last=Max("pk"))["last"] or 0
        return rows

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if search_term.strip():
            queryset = queryset.filter(with_text(search_term, request, self.path_to_entry))
        return queryset, False

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        self.require_moderator(request)
        if (row := self.get_object(request, object_id)) is None:
            return queue.gone(self, request)
        return queue.one(self, request, row)

    @admin.display(description=_("sound"))
    def name(self, row: Any) -> str:
        url = self.url(f"{self.opts.model_name}_change", row.pk) + row.list_filters
        return render_to_string("soundsearch/admin/name.html", {"result": row.result, "url": url})

    @admin.display(description=_("listen"))
    def player(self, row: Any) -> str:
        player = render_to_string("soundsearch/parts/player.html", {"result": row.result})
        family = CLASSES[row.label].family if row.label else "other"
        return format_html('<div class="ss ss-cell ss-{}">{}</div>', family, player)

    @admin.display(description=_("label"), ordering="probability")
    def effective_label(self, row: Any) -> str:
        return render_to_string(
            "soundsearch/admin/label.html",
            {"row": row, "category": row.result.category or row.result.category_parent},
        )

    @admin.action(description=_("Set the category of the selected"))
    def categorise(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        if path := request.POST.get("category"):
            self.correct_all(request, queryset, path, is_category=True)
        else:
            messages.error(request, _("Choose the category, beside the action."))

    @admin.action(description=_("Refuse the category of the selected"))
    def refuse_category(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.correct_all(request, queryset, labelling.REJECTED, is_category=True)

    @admin.action(description=_("Relabel the selected"))
    def relabel(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        if label := request.POST.get("label"):
            self.correct_all(request, queryset, label)
        else:
            messages.error(request, _("Choose the new label, beside the action."))

    @admin.action(description=_("Confirm the selected"))
    def confirm(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        if request.POST.get("label"):
            message = _("Confirm keeps each row's own label. To set the chosen one, use Relabel.")
            messages.error(request, message)
        else:
            self.correct_all(request, queryset, None)

    def correct_all(
        self,
        request: HttpRequest,
        queryset: QuerySet[Any],
        label: str | None,
        *,
        is_category: bool = False,
    ) -> None:
        """An empty `label` confirms the label that the page showed for each row."""
        ticked = [
            int(pk[:18]) for pk in request.POST.getlist(ACTION_CHECKBOX_NAME) if pk.isdecimal()
        ]
        # A colleague's change may have taken a ticked row out of the filtered list.
        rows = self.get_queryset(request).in_bulk(ticked[: MAX_BULK + 1])
        rows |= {row.pk: row for row in queryset[: MAX_BULK + 1]}
        if len(rows) > MAX_BULK:
            messages.error(request, _("Select at most %d at a time, or import a file.") % MAX_BULK)
            return
        decisions = {pk: _decision(request, row, label) for pk, row in rows.items()}
        is_plain = self.model is Entry and not is_category
        plain = {pk: d for pk, d in decisions.items() if is_plain and d.label in LABELS}
        done = bulk.correct_plain(plain, bulk.unchanged_audio(plain), request.user)
        rest = (row for pk, row in rows.items() if pk not in done)
        left = [row for row in rest if not _corrected(row, decisions[row.pk], request, is_category)]
        if saved := len(rows) - len(left):
            message = ngettext("Saved %d label.", "Saved %d labels.", saved)
            if is_category:
                message = ngettext("Saved %d category.", "Saved %d categories.", saved)
            messages.success(request, message % saved)
        if left:
            message = ngettext(
                "Left %(count)d as it was, which has a change that you have not seen, or no label: "
                "%(names)s.",
                "Left %(count)d as they were, which have changes that you have not seen, or no "
                "label: %(names)s.",
                len(left),
            )
            titles = [result.title for result in load_results(list(map(Hit.of, left[:_NAMED])))]
            names = ", ".join([*titles, *["…"] * (len(left) > _NAMED)])
            messages.warning(request, message % {"count": len(left), "names": names})
        if gone := len(set(ticked) - rows.keys()):
            missed = _("%d of the selected had been changed or deleted before this arrived.")
            messages.warning(request, missed % gone)


def _decision(request: HttpRequest, row: Any, label: str | None) -> bulk.Decision:
    newest = request.POST.get("seen-up-to", "")
    # Of a row on another page, the moderator is taken to know what was so when theirs was made.
    is_known = newest.isdecimal() and row.revision <= int(newest[:18])
    seen = request.POST.get(f"seen-{row.pk}", str(row.revision if is_known else 0))
    revision, shown, audio = [*seen.split(" "), "", ""][:3]
    number = int(revision[:18]) if revision.isdecimal() else -1
    return bulk.Decision(label or shown or row.label, number, audio)


def _corrected(row: Any, decision: bulk.Decision, request: HttpRequest, is_category: bool) -> bool:
    (label, revision, audio), user = decision, request.user
    target = replace(labelling.Target.of(row), is_category=is_category)
    if is_category:  # The page showed each correction up to the newest one of its time.
        newest = request.POST.get("seen-up-to", "")
        seen = int(newest[:18]) if newest.isdecimal() else 0
        revision = next((each.pk for each in target.in_force() if each.pk <= seen), 0)
    shown = request.POST.get(f"category-{row.pk}")
    try:
        labelling.correct(target, label, user, revision, audio, shown_category=shown)
    except labelling.Conflict:
        return is_done_already(target, label, user)
    except ValueError:
        return False
    return True


class EntryAdmin(_LabelledAdmin):
    list_display = ("name", "player", "effective_label", "heard", "progress")
    list_filter = (
        filters.Category,
        filters.Kind,
        filters.Event,
        filters.Confidence,
        "state",
        filters.Corrected,
    )
    actions = (
        "relabel",
        "confirm",
        "categorise",
        "refuse_category",
        "reanalyse",
        "export",
        "export_labels",
    )
    action_form = _SoundActionForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return (
            Entry.objects.all() if review.sees_all(request) else review.reviewable_entries(request)
        )

    def described(self, rows: list[Any]) -> list[Any]:
        prefetch_related_objects(rows, "prediction")
        return super().described(rows)

    def get_urls(self) -> list[URLPattern]:
        views = {
            "review": queue.next_in_queue,
            "correct": queue.correct,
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
    def export(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return transfer.csv_response(queryset, with_predictions=False)

    @admin.action(description=_("Export the labels of the selected, the model's too"))
    def export_labels(self, request: HttpRequest, queryset: QuerySet[Entry]) -> Any:
        return transfer.csv_response(queryset, with_predictions=True)


class MomentAdmin(_LabelledAdmin):
    list_display = ("name", "player", "effective_label")
    list_filter = (filters.Category, filters.Event, filters.Confidence, filters.Corrected)
    actions = ("relabel", "confirm", "reject", "categorise", "refuse_category")
    action_form = _MomentActionForm
    path_to_entry = "entry__"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return (
            review.listed_moments()
            if review.sees_all(request)
            else review.reviewable_moments(request)
        )

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        pk = int(object_id[:18]) if object_id.isdecimal() else 0
        return review.correctable_moments(request).filter(pk=pk).first()

    def get_urls(self) -> list[URLPattern]:
        return [self.route("moment_at", queue.moment_at), *super().get_urls()]

    @admin.action(description=_("Reject the selected: they are no event"))
    def reject(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.correct_all(request, queryset, labelling.REJECTED)
