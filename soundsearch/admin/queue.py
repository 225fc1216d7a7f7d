"""Review one sound or moment at a time, by keyboard."""

from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from classifier.taxonomy import GAVER_EVENTS, MATERIALS, OTHER
from soundsearch import labelling
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.labelling import Target, review, review_priority
from soundsearch.models import Correction, Entry, Moment
from soundsearch.retrieval.results import Hit, load_results
from soundsearch.text.vocabulary import CLASSES, class_words

# Each material has one row of keys, and all lie under the left hand.
_KEY_ROWS = dict(
    zip(
        ("1234", "qwer", "asd", "zxc"),
        (*MATERIALS.values(), (OTHER, "speech", "music")),
        strict=True,
    )
)
_REMEMBERED = 500
_MADE = "soundsearch_made"


class _DecisionForm(forms.Form):
    entry = forms.IntegerField(min_value=0, max_value=2**62)
    start = forms.FloatField(required=False, min_value=0)
    end = forms.FloatField(required=False, min_value=0)
    revision = forms.IntegerField()
    label = forms.CharField()
    audio = forms.CharField(required=False)


def next_in_queue(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    of_moments = "moments" in request.GET
    skipped = f"soundsearch_skipped_{'moments' if of_moments else 'sounds'}"
    if request.method == "POST":
        if request.POST.get("skip", "").isdecimal():
            _remember(request, skipped, int(request.POST["skip"][:18]))
        elif "unskip" in request.POST:
            request.session[skipped] = []
        else:
            _act(request)
        return redirect(request.get_full_path())
    queue = (
        review.moment_queue(review.reviewable_moments(request))
        if of_moments
        else review.sound_queue(review.reviewable_entries(request))
    )
    passed = request.session.get(skipped, [])
    row = review.take_next(queue, str(request.user.pk), passed)
    title = _("Review moments") if of_moments else _("Review sounds")
    return site.page(
        request, "review", title, in_queue=True, skipped=len(passed), **_view(request, row)
    )


def one(site: ModeratorAdmin, request: HttpRequest, row: Entry | Moment) -> HttpResponse:
    if request.method != "POST":
        return site.page(request, "review", _("Review"), **_view(request, row))
    _act(request)
    # A corrected moment is another row, so there is no page to come back to.
    return redirect(request.path if isinstance(row, Entry) else site.url("moment_changelist"))


def top_guesses(entry: Entry) -> list[tuple[Any, float]]:
    prediction = getattr(entry, "prediction", None)
    likeliest = prediction.result.label_probabilities.items() if prediction else ()
    return [(CLASSES[label], probability) for label, probability in islice(likeliest, 3)]


def _act(request: HttpRequest) -> None:
    entries = review.reviewable_entries(request)
    try:
        if (undone := request.POST.get("undo", "")).isdecimal():
            request.session[_MADE] = [
                pk for pk in request.session.get(_MADE, []) if str(pk) != undone
            ]
            mine = Correction.objects.filter(entry__in=entries, pk=undone[:18])
            for correction in mine:
                labelling.undo(correction, request.user)
                messages.success(request, _("Undone."))
            return
        form = _DecisionForm(request.POST)
        if not form.is_valid():
            raise ValueError(_("The form was incomplete. Nothing was saved."))
        sent = form.cleaned_data
        if not entries.filter(pk=sent["entry"]).exists():
            raise labelling.Conflict(_("The sound has just been deleted."))
        target = Target(sent["entry"], sent["start"], sent["end"])
        made = labelling.correct(
            target, sent["label"], request.user, sent["revision"], sent["audio"]
        )
        _remember(request, _MADE, made.pk)
    except (labelling.Conflict, ValueError) as error:
        messages.error(request, str(error))


def _remember(request: HttpRequest, name: str, number: int) -> None:
    request.session[name] = [*request.session.get(name, []), number][-_REMEMBERED:]


def _view(request: HttpRequest, row: Entry | Moment | None) -> dict[str, Any]:
    made = request.session.get(_MADE, [])
    mine = Correction.objects.filter(pk__in=made[-1:], entry__in=review.reviewable_entries(request))
    context = {"made": len(made), "last": mine.first()}
    if row is None or not (results := load_results([Hit.of(row)])):
        return context
    is_sound, target = isinstance(row, Entry), Target.of(row)
    keys = [
        [
            (key, CLASSES[label])
            for key, label in zip(keys, labels, strict=True)
            if is_sound or label in GAVER_EVENTS
        ]
        for keys, labels in _KEY_ROWS.items()
    ]
    about: dict[str, Any] = {"row": row, "result": results[0], "target": target, "key_rows": keys}
    about["entry"] = row if isinstance(row, Entry) else row.entry
    if isinstance(row, Entry):
        named = review_priority.named_in_text(row, class_words())
        disagreement = [CLASSES[name] for name in sorted(named) if row.label not in named]
        about |= {"guesses": top_guesses(row), "named": disagreement}
    return context | about | {"history": target.history()[:10]}
