"""Ask for a new model, activate one, and roll back."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classifier.training.comparison import Comparison
from soundsearch.labelling.corrections import authorship
from soundsearch.learning import rescoring
from soundsearch.learning.active_model import activations, active_model, base_model
from soundsearch.learning.stored_features import has_features
from soundsearch.models import Entry, TrainedModel, after_commit, atomic, database
from soundsearch.work import publishing

MIN_REVIEWED = 10
_ABANDONED_AFTER = timedelta(hours=1)
State = TrainedModel.State


class CannotProceed(Exception):
    """The message says why, and is fit to show to a moderator."""


def reviewed() -> QuerySet[Entry]:
    """Corrected or confirmed sounds that have features to learn from."""
    has_them = has_features(base_model().features, "analysis__")
    return Entry.objects.using(database()).filter(has_them, revision__gt=0)


def is_retraining_due() -> bool:
    """Whether the site's own model is for the light features, and the encoder's are wanted."""
    return active_model().features != base_model().features


def new_candidate(user: Any = None) -> TrainedModel:
    if (count := reviewed().count()) < MIN_REVIEWED:
        message = _("Training needs at least %(least)d reviewed sounds, and there are %(count)d.")
        raise CannotProceed(message % {"least": MIN_REVIEWED, "count": count})
    candidate = TrainedModel(**authorship(user))
    with atomic():
        candidate.save()
    return candidate


def train_in_worker(user: Any) -> TrainedModel:
    if unfinished().exists():
        raise CannotProceed(_("A model is already being trained."))
    candidate = new_candidate(user)
    after_commit(resume)
    return candidate


def unfinished() -> QuerySet[TrainedModel]:
    models = TrainedModel.objects.using(database())
    stalled = models.filter(state=State.TRAINING, started_at__lt=timezone.now() - _ABANDONED_AFTER)
    if stalled.exists():
        stalled.update(state=State.FAILED, reason="The worker stopped during training.")
    return models.filter(state__in=[State.QUEUED, State.TRAINING])


def resume() -> None:
    """Publish whatever training is owed. The reconcile calls this too."""
    queued = unfinished().filter(state=State.QUEUED).values_list("pk")
    if calls := list(queued):
        publishing.send("soundsearch.train", calls)


def activate(candidate: TrainedModel, *, insist: bool = False) -> None:
    if activations().first() == candidate:  # As after a double click.
        return
    if candidate.state != State.READY or candidate.feature_key != base_model().features:
        raise CannotProceed(_("This model is not ready, or was trained on other features."))
    comparison = Comparison.from_json(candidate.comparison)
    if comparison.is_worse and not insist:
        raise CannotProceed(_("This model is worse than the one that it was compared with."))
    if comparison.active_model != active_model().id and not insist:
        raise CannotProceed(_("This model was compared with another than the active one."))
    TrainedModel.objects.filter(pk=candidate.pk).update(activated_at=timezone.now())
    after_commit(rescoring.start)


def roll_back(expected: int | None = None) -> None:
    """Return to the model before. `expected` keeps a double click from going back two."""
    active = activations().first()
    if active is None or expected not in (None, active.pk):
        raise CannotProceed(_("There is nothing to roll back: that model is not active."))
    TrainedModel.objects.filter(pk=active.pk).update(activated_at=None)
    after_commit(rescoring.start)
