"""The form that adds or edits a class, and never reverts what a colleague did meanwhile."""

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from soundsearch import labelling
from soundsearch.labelling import review
from soundsearch.labelling.corrections import heard_audio
from soundsearch.models import Entry, Membership, SiteClass, atomic, changes, sound_key
from soundsearch.teaching import class_files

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
        for name in self.Meta.fields:
            # `changed_data` is then what the moderator edited, whatever is stored by now.
            self.fields[name].show_hidden_initial = instance is not None

    def clean_name(self) -> str:
        if self.instance.pk and "name" not in self.changed_data:
            return self.instance.name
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
        """All or nothing. Raises `Conflict` if that would undo a colleague's edit or answer."""
        examples = {entry: heard_audio(entry.pk) for entry in self.cleaned_data["examples"]}
        with atomic():
            if self.instance.pk:
                self._store_edits()
            else:
                self.instance.save()
            for entry, audio in examples.items():
                target = labelling.Target(entry.pk, site_class_id=self.instance.pk)
                if (revision := self._replaceable_answer(target, entry)) is not None:
                    labelling.correct(target, "yes", self._request.user, revision, audio=audio)
        return self.instance

    def _store_edits(self) -> None:
        edited = [name for name in self.Meta.fields if name in self.changed_data]
        stored = SiteClass.objects.select_for_update().filter(pk=self.instance.pk)
        if (now := stored.values(*self.Meta.fields).first()) is None:
            raise labelling.Conflict(_("That class has been deleted."))
        for name in edited:
            seen = self.data.get(self[name].html_initial_name, now[name])
            if now[name] not in (seen, self.cleaned_data[name]):
                message = _(
                    "Someone has meanwhile set the %(field)s to “%(theirs)s”, where you typed "
                    "“%(yours)s”. Nothing was saved."
                )
                field, yours = str(self[name].label).lower(), self.cleaned_data[name]
                raise labelling.Conflict(
                    message % {"field": field, "theirs": now[name], "yours": yours}
                )
        self.instance.save(update_fields=edited)
        if "name" in edited:  # An export gives each member its classes by name.
            members = Membership.objects.filter(site_class=self.instance)
            changes.record(members.values_list("entry", flat=True).distinct())

    def _replaceable_answer(self, target: labelling.Target, entry: Entry) -> int | None:
        """The revision that a yes would replace. None if the answer is yes already."""
        if (answer := next(iter(target.in_force()), None)) is None:
            return 0
        if answer.label == "no" and answer.user_id != self._request.user.pk:
            message = _(
                "The sound %(id)s has a no from %(author)s. Nothing was saved. To overrule "
                "that, first undo it in the history."
            )
            facts = {"author": answer.author or _("Someone"), "id": entry.sound_id}
            raise labelling.Conflict(message % facts)
        return answer.pk if answer.label == "no" else None
