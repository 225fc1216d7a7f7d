"""Review one sound or moment at a time, by keyboard."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from classifier.taxonomy import GAVER_EVENTS, MATERIALS, OTHER
from soundsearch import labelling
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.engines.plan import Hit
from soundsearch.labelling import Target, review, review_priority
from soundsearch.labelling.corrections import is_done_already
from soundsearch.models import Correction, Entry, Membership, Moment, SiteClass
from soundsearch.models.categories import current_tree
from soundsearch.retrieval.references import locate_among
from soundsearch.retrieval.results import load_results, results_by_hit
from soundsearch.teaching import neighbours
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
_MADE, _OFFERED = "soundsearch_steps", "soundsearch_offered_step"


class _DecisionForm(forms.Form):
    entry = forms.IntegerField(min_value=0, max_value=2**62)
    start = forms.FloatField(required=False, min_value=0)
    end = forms.FloatField(required=False, min_value=0)
    revision = forms.IntegerField()
    label = forms.CharField()
    audio = forms.CharField(required=False)
    site_class = forms.ModelChoiceField(SiteClass.objects.all(), required=False)


def next_in_queue(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    of_moments = "moments" in request.GET
    skipped = f"soundsearch_skipped_{'moments' if of_moments else 'sounds'}"
    if request.method == "POST":
        if request.POST.get("skip", "").isdecimal():
            remember(request, skipped, int(request.POST["skip"][:18]))
        elif "unskip" in request.POST:
            request.session[skipped] = []
        elif "bulk" in request.POST:
            _relabel_neighbours(request)
        else:
            act(request)
        return redirect(request.get_full_path())
    passed, reviewer = request.session.get(skipped, []), str(request.user.pk)
    if of_moments:
        row = review.take_next(
            review.moment_queue(review.reviewable_moments(request)), reviewer, passed
        )
    else:
        row = review.next_sound(review.reviewable_entries(request), reviewer, passed)
    title = _("Review moments") if of_moments else _("Review sounds")
    context = _view(request, row)
    offer = [] if of_moments else _offer(request, context["last"])
    return site.page(
        request, "review", title, in_queue=True, skipped=len(passed), offer=offer, **context
    )


def one(site: ModeratorAdmin, request: HttpRequest, row: Entry | Moment) -> HttpResponse:
    if request.method != "POST":
        return site.page(request, "review", _("Review"), **_view(request, row))
    act(request)
    # A corrected moment is another row, so there is no page to come back to.
    return redirect(request.get_full_path() if isinstance(row, Entry) else site.list_url(request))


def gone(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    """The row was deleted, or is a moment that a correction has replaced."""
    if request.method == "POST":
        act(request)  # The form names its sound and times, so this can say what became of them.
    else:
        messages.info(request, _("That has been changed or deleted since. Here is the list."))
    return redirect(site.list_url(request))


def moment_at(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    """The history names a moment by its time, since its row changes with each correction."""
    return _open(site, request, f"{request.GET.get('sound')}@{request.GET.get('at')}")


def correct(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    """Where a search result leads. A time alone may lie in several moments."""
    for pk in _numbers(request.GET.getlist("moment")):
        return redirect(site.url("moment_change", pk))
    return _open(site, request, request.GET.get("sound", ""))


def _open(site: ModeratorAdmin, request: HttpRequest, reference: str) -> HttpResponse:
    locate = partial(locate_among, [reference], review.reviewable_entries(request))
    listed, every = review.reviewable_moments(request), review.correctable_moments(request)
    for hit in locate(listed) or locate(every):
        page = "moment_change" if hit.moment_id else "entry_change"
        return redirect(site.url(page, hit.moment_id or hit.entry_id))
    return gone(site, request)


def top_guesses(entry: Entry) -> list[tuple[Any, int]]:
    """The likeliest labels and then the rest, in percentages that add up to 100."""
    if (prediction := getattr(entry, "prediction", None)) is None:
        return []
    best = list(islice(prediction.result.label_probabilities.items(), 3))
    shares = [(CLASSES[label].title, round(100 * share)) for label, share in best]
    rest = 100 - sum(share for _title, share in shares)
    if rest < 0:  # All were rounded up.
        shares[-1] = shares[-1][0], shares[-1][1] + rest
    return [each for each in (*shares, (_("the rest"), rest)) if each[1] > 0]


def act(request: HttpRequest) -> None:
    """Make or undo the correction that the form sent."""
    entries = review.reviewable_entries(request)
    try:
        if "undo" in request.POST:
            _undo(request)
            return
        form = _DecisionForm(_decision(request.POST))
        if not form.is_valid():
            raise ValueError(_("The form was incomplete. Nothing was saved."))
        sent = form.cleaned_data
        label = sent["label"]
        if not entries.filter(pk=sent["entry"]).exists():
            raise labelling.Conflict(_("The sound has just been deleted."))
        times, site_class = (sent["start"], sent["end"]), sent["site_class"]
        target = Target(sent["entry"], *times, site_class and site_class.pk, None not in times)
        target = replace(target, is_category=_is_about_category(request.POST))
        is_repeated = sent["revision"] != _revision(target)
        if not (is_repeated and is_done_already(target, target.meant(label), request.user)):
            seen, category = (sent["revision"], sent["audio"]), request.POST.get("shown_category")
            made = labelling.correct(target, label, request.user, *seen, shown_category=category)
            _remember_step(request, [made.pk])
    except (labelling.Conflict, ValueError) as error:
        messages.error(request, str(error))


def _decision(sent: QueryDict) -> dict[str, Any]:
    """A page may have three kinds of form: for the label, for the category, and for a class."""
    if "answer" in sent:
        names = ("label", "site_class", "entry", "revision", "audio")
        return dict(zip(names, str(sent["answer"]).split(), strict=False))
    if _is_about_category(sent):
        label = labelling.REJECTED if "refuse" in sent else sent["category"]
        return sent.dict() | {
            "label": label,
            "revision": sent.get("category_revision"),
            "site_class": "",
        }
    return sent.dict()


def _is_about_category(sent: QueryDict) -> bool:
    return "answer" not in sent and ("category" in sent or "refuse" in sent)


def _revision(target: Target) -> int:
    return next((correction.pk for correction in target.in_force()), 0)


def _undo(request: HttpRequest) -> None:
    """Take back one step, which may have changed several sounds."""
    ids = _numbers(request.POST["undo"].split(","))
    steps = ([pk for pk in step if pk not in ids] for step in request.session.get(_MADE, []))
    request.session[_MADE] = list(filter(None, steps))
    undone = []
    for correction in _reviewable_corrections(request).filter(pk__in=ids):
        try:
            labelling.undo(correction, request.user)
            undone.append(correction)
        except labelling.Conflict as error:
            messages.error(request, f"{_title(correction)}: {error}")
    if undone:
        facts = {"change": undone[0], "titles": ", ".join(f"“{_title(c)}”" for c in undone)}
        messages.success(request, _("Undid %(change)s on %(titles)s.") % facts)


def _relabel_neighbours(request: HttpRequest) -> None:
    ticked, label = _numbers(request.POST.getlist("neighbour")), request.POST["bulk"]
    made, repeated = [], 0
    for entry in review.reviewable_entries(request).filter(pk__in=ticked):
        try:
            audio = request.POST.get(f"audio-{entry.pk}", "")
            made.append(labelling.correct(Target(entry.pk), label, request.user, 0, audio).pk)
        except (labelling.Conflict, ValueError):
            repeated += is_done_already(Target(entry.pk), label, request.user)
    message = _("Relabelled %(saved)d of %(ticked)d.")
    messages.success(request, message % {"saved": len(made) + repeated, "ticked": len(ticked)})
    if made:
        _remember_step(request, made)
    request.session[_OFFERED] = request.session.get(_MADE, [[]])[-1:]


def _reviewable_corrections(request: HttpRequest) -> QuerySet[Correction]:
    return Correction.objects.filter(review.is_reviewable(request, "entry__"))


def _numbers(texts: list[str]) -> list[int]:
    return [int(text[:18]) for text in texts if text.isdecimal()][: neighbours.MOST]


def _remember_step(request: HttpRequest, correction_ids: list[int]) -> None:
    steps = [*request.session.get(_MADE, []), correction_ids]
    while sum(map(len, steps)) > _REMEMBERED:
        del steps[0]
    request.session[_MADE] = steps


def last_made(request: HttpRequest, **about: Any) -> dict[str, Any]:
    """How many corrections this session has made, and its last step, for the Undo button."""
    steps = request.session.get(_MADE, [])
    made = [pk for step in steps for pk in step]
    mine = _reviewable_corrections(request).filter(pk__in=made, **about)
    if (last := mine.order_by("pk").last()) is None:
        return {"made": 0, "last": None}
    step = next(step for step in steps if last.pk in step)
    title = _("%d sounds") % len(step) if step[1:] else _title(last)
    ids = ",".join(map(str, step))
    return {"made": mine.count(), "last": last, "last_title": title, "last_ids": ids}


def _title(correction: Correction) -> str:
    return next((result.title for result in load_results([Hit(correction.entry_id or 0)])), "")


def _offer(request: HttpRequest, last: Correction | None) -> list[tuple[Entry, Any]]:
    if last is None or any(last.pk in step for step in request.session.get(_OFFERED, [])):
        return []
    entries = neighbours.same_mistake(last, request)
    results = results_by_hit(list(map(Hit.of, entries)))
    return [(entry, results[Hit.of(entry)]) for entry in entries if Hit.of(entry) in results]


def remember(request: HttpRequest, name: str, number: int) -> None:
    request.session[name] = [*request.session.get(name, []), number][-_REMEMBERED:]


def _view(request: HttpRequest, row: Entry | Moment | None) -> dict[str, Any]:
    context = last_made(request, site_class=None)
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
    of_category, tree = replace(target, is_category=True), current_tree()
    about["category_revision"] = _revision(of_category)
    about["category_choices"] = [(tree.shortest(p), p) for p in (*tree.by_path, *tree.parents)]
    moment = None if is_sound else row.pk
    members = Membership.objects.filter(
        entry=target.entry_id, moment=moment, site_class__published=True
    )
    about["site_classes"] = [
        (each.site_class, _revision(Target(target.entry_id, site_class_id=each.site_class_id)))
        for each in members.select_related("site_class")
    ]
    return context | about | {"history": (target.history() | of_category.history())[:10]}
