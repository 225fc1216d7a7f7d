from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from classifier.taxonomy import LABELS
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.indexing.reconciling import requeue
from soundsearch.indexing.status import status, worth_retrying
from soundsearch.labelling import review
from soundsearch.learning.active_model import activations
from soundsearch.models import State, sound_key
from soundsearch.text.vocabulary import CLASSES


def status_page(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    entries = review.reviewable_entries(request)
    if request.method == "POST":
        if key := request.POST.get("sound"):
            count = requeue(entries.filter(sound=sound_key(key)))
        else:
            count = requeue(worth_retrying(entries))
        messages.success(request, ngettext("Queued %d sound.", "Queued %d sounds.", count) % count)
        return redirect(request.path)
    now = status(None if review.sees_all(request) else entries, quick=True)
    return site.page(
        request,
        "status",
        _("Status"),
        status=now,
        states=[(state, state.label, getattr(now, state)) for state in State],
        distribution=[(CLASSES[label], now.labels.get(label, 0)) for label in LABELS],
        most=max(now.labels.values(), default=1),
        can_retry=any(
            problem.can_retry and problem.state == State.FAILED for problem in now.problems
        ),
        site_model=activations().first(),
    )
