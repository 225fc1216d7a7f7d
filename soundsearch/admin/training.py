"""Train, compare, activate and roll back."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from classifier.training.comparison import TOLERANCE, Comparison
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.labelling import review
from soundsearch.learning import candidates, rescoring
from soundsearch.learning.active_model import activations, active_model
from soundsearch.models import TrainedModel

_SHOWN = 30


class TrainedModelAdmin(ModeratorAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[TrainedModel]:
        return TrainedModel.objects.defer("data", "trained_on").order_by("-pk")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_moderator(request)
        if request.method == "POST":
            try:
                if (active := request.POST.get("rollback", "")).isdecimal():
                    candidates.roll_back(int(active))
                    messages.success(request, _("Rolled back. The library is being re-scored."))
                else:
                    candidates.train_in_worker(request.user)
            except candidates.CannotProceed as error:
                messages.error(request, str(error))
            return redirect(request.path)
        is_training = candidates.unfinished().exists()
        awaiting = rescoring.outdated().count()
        response = self.page(
            request,
            "models",
            _("Models"),
            models=[(model, _comparison(model)) for model in self.get_queryset(request)[:_SHOWN]],
            active=activations().first(),
            reviewed=candidates.reviewed().filter(review.is_reviewable(request)).count(),
            is_training=is_training,
            retraining_due=candidates.is_retraining_due(),
            awaiting=awaiting,
        )
        if is_training or awaiting:
            response["Refresh"] = "5"
        return response

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        self.require_moderator(request)
        model = self.get_object(request, object_id)
        if model is None or not (comparison := _comparison(model)):
            raise Http404
        if request.method == "POST":
            try:
                candidates.activate(model, insist="insist" in request.POST)
            except candidates.CannotProceed as error:
                messages.error(request, str(error))
                return redirect(request.path)
            messages.success(request, _("Activated. The library is being re-scored."))
            return redirect(self.url("trainedmodel_changelist"))
        return self.page(
            request,
            "model",
            _("Model %s") % model,
            model=model,
            comparison=comparison,
            is_active=model == activations().first(),
            is_stale=comparison.active_model != active_model().id,
            tolerance=round(100 * TOLERANCE),
        )


def _comparison(model: TrainedModel) -> Comparison | None:
    return Comparison.from_json(model.comparison) if model.comparison else None
