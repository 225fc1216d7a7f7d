"""Add, teach and publish the site's own classes."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from soundsearch import labelling
from soundsearch.admin import queue
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.admin.class_form import ClassForm
from soundsearch.engines.plan import Hit
from soundsearch.labelling.label_files import BadRows
from soundsearch.models import Correction, Entry, SiteClass
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.results import Result, load_results, results_by_hit
from soundsearch.teaching import class_files, previews, publishing
from soundsearch.teaching.scorers import CannotTeach


class SiteClassAdmin(ModeratorAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.changelist_view), name="soundsearch_siteclass_changelist"),
            path("<int:pk>/", view(self.teach), name="soundsearch_siteclass_teach"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_moderator(request)
        form, problems = ClassForm(request), []
        # A double click sends a class that is there already.
        same = {name: request.POST.get(name, "").strip() for name in ("name", "phrase")}
        if (
            added := form.store()
            if form.is_valid()
            else form.is_bound and SiteClass.objects.filter(**same).first()
        ):
            return redirect(self.url("siteclass_teach", added.pk))
        try:
            if request.method == "POST" and not form.is_bound:
                _act_on_all(request)
                return redirect(request.path)
        except BadRows as error:
            problems = list(error.problems)
        answers = Count("correction", filter=Q(correction__active=True))
        classes = SiteClass.objects.annotate(answers=answers).order_by("name")
        return self.page(
            request, "classes", _("Classes"), classes=classes, form=form, problems=problems
        )

    def teach(self, request: HttpRequest, pk: int) -> HttpResponse:
        self.require_moderator(request)
        if (site_class := SiteClass.objects.filter(pk=min(pk, 2**62)).first()) is None:
            messages.info(request, _("That class has been deleted."))
            return redirect(self.url("siteclass_changelist"))
        title, form = site_class.name, ClassForm(request, SiteClass.objects.get(pk=pk))
        skipped = f"soundsearch_skipped_class_{pk}"
        try:
            if request.method == "POST" and (form.is_valid() or not form.is_bound):
                _act(request, site_class, form, skipped)
                return redirect(request.path)
            found = previews.preview(site_class, request, request.session.get(skipped, []))
        except (CannotTeach, SearchUnavailable) as error:
            return self.page(
                request, "teach", title, site_class=site_class, form=form, problem=error
            )
        asked = Entry.objects.filter(pk=found.question.entry_id).first() if found.question else None
        return self.page(
            request,
            "teach",
            title,
            site_class=site_class,
            form=form,
            preview=found,
            entry=asked,
            result=next(iter(load_results([found.question] if found.question else [])), None),
            best=_members(site_class, found.best),
            least_answers=previews.LEAST_ANSWERS,
            **queue.last_made(request, site_class=site_class),
        )


def _members(site_class: SiteClass, hits: list[Hit]) -> list[tuple[Result, Entry, int]]:
    """Each with its entry and the answer in force, which a refusal must name."""
    entries = Entry.objects.in_bulk([hit.entry_id for hit in hits])
    answers = Correction.objects.filter(site_class=site_class, active=True, entry__in=entries)
    revisions = dict(answers.values_list("entry", "pk"))
    return [
        (result, entries[hit.entry_id], revisions.get(hit.entry_id, 0))
        for hit, result in results_by_hit(hits).items()
        if hit.entry_id in entries
    ]


def _act(request: HttpRequest, site_class: SiteClass, form: ClassForm, skipped: str) -> None:
    if form.is_bound:
        try:
            form.store()
        except labelling.Conflict as error:
            messages.error(request, str(error))
    elif request.POST.get("skip", "").isdecimal():
        queue.remember(request, skipped, int(request.POST["skip"][:18]))
    elif "publish" in request.POST and site_class.withdrawn and not request.POST["publish"]:
        messages.error(request, _("The class has meanwhile been withdrawn. Nothing was changed."))
    elif "publish" in request.POST:
        publishing.publish(site_class)
        messages.success(request, _("Published. On a large library, workers finish the job."))
    elif "withdraw" in request.POST:
        publishing.withdraw(site_class)
        messages.success(request, _("Withdrawn. Its answers are kept."))
    elif "delete" in request.POST:
        if site_class.published or Correction.objects.filter(site_class=site_class).exists():
            messages.error(request, _("A class that is published, or has a history, is kept."))
        else:
            SiteClass.objects.filter(pk=site_class.pk).delete()
    else:
        queue.act(request)


def _act_on_all(request: HttpRequest) -> None:
    if file := request.FILES.get("file"):
        new, known = class_files.import_classes(file.read(class_files.MAX_BYTES + 1))
        message = _("Added %(new)d classes. %(known)d were there already.")
        messages.success(request, message % {"new": new, "known": known})
    elif "publish" in request.POST:
        count = publishing.publish_drafts()
        message = ngettext("Publishing %d draft.", "Publishing %d drafts.", count)
        messages.success(request, message % count)
