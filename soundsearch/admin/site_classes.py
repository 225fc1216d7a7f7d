"""Add, teach and publish the site's own classes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from soundsearch import labelling
from soundsearch.admin import queue
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.labelling import review
from soundsearch.labelling.label_files import BadRows
from soundsearch.models import Correction, Entry, Membership, SiteClass, atomic, changes, sound_key
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.results import load_results
from soundsearch.teaching import class_files, previews, publishing
from soundsearch.teaching.scorers import CannotTeach

_MOST_EXAMPLES = 100


class ClassForm(forms.ModelForm):  # type: ignore[type-arg]
    examples = forms.CharField(
        label=gettext_lazy("Example sounds"),
        required=False,
        help_text=gettext_lazy("Their ids, with commas or spaces. Each counts as a yes."),
    )

    class Meta:
        model = SiteClass
        fields = ("name", "phrase", "tag")

    def __init__(self, request: HttpRequest, instance: SiteClass | None = None) -> None:
        super().__init__(request.POST if "phrase" in request.POST else None, instance=instance)
        self._request = request

    def clean_name(self) -> str:
        others = list(SiteClass.objects.exclude(pk=self.instance.pk).values_list("name", flat=True))
        if len(others) >= class_files.MAX_CLASSES:
            raise forms.ValidationError(_("A site can have at most %d classes.") % len(others))
        if problem := class_files.name_problem(self.cleaned_data["name"], others):
            raise forms.ValidationError(problem)
        return self.cleaned_data["name"]

    def clean_examples(self) -> list[Entry]:
        if len(ids := self.cleaned_data["examples"].replace(",", " ").split()) > _MOST_EXAMPLES:
            raise forms.ValidationError(_("Give at most %d ids.") % _MOST_EXAMPLES)
        keys = {text: sound_key(text) for text in ids}
        entries = review.reviewable_entries(self._request).filter(sound__in=list(keys.values()))
        found = {entry.sound_id: entry for entry in entries}
        if missing := [text for text, key in keys.items() if key not in found]:
            raise forms.ValidationError(_("No sound has the id “%s”.") % missing[0])
        return list(found.values())

    def store(self) -> SiteClass:
        with atomic():
            self.instance.save(update_fields=self.Meta.fields if self.instance.pk else None)
            if "name" in self.changed_data:  # An export gives each member its classes by name.
                members = Membership.objects.filter(site_class=self.instance)
                changes.record(members.values_list("entry", flat=True).distinct())
        for entry in self.cleaned_data["examples"]:
            target = labelling.Target(entry.pk, site_class_id=self.instance.pk)
            labelling.correct(target, "yes", self._request.user, None)
        return self.instance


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
            best=load_results(found.best),
            least_answers=previews.LEAST_ANSWERS,
            **queue.last_made(request, site_class=site_class),
        )


def _act(request: HttpRequest, site_class: SiteClass, form: ClassForm, skipped: str) -> None:
    if form.is_bound:
        form.store()
    elif request.POST.get("skip", "").isdecimal():
        queue.remember(request, skipped, int(request.POST["skip"][:18]))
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
        publishing.publish_all()
        messages.success(request, _("Workers are publishing the classes."))
