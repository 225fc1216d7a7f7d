"""A sound's effective label: its correction if one is in force, and else its prediction."""

from collections.abc import Sequence

from django.db.models import F

from classifier.models import model
from soundsearch.labelling import review_priority
from soundsearch.models import Correction, Entry, Prediction, changes, database
from soundsearch.text.vocabulary import class_words


def below_certainty(probability: float) -> float:
    """A prediction stays under 1, so that a correction wins every tie."""
    return min(probability, 0.9999)


def prediction_row(entry_id: int, prediction: model.Prediction, model_id: str) -> Prediction:
    return Prediction(
        entry_id=entry_id,
        model=model_id,
        label=prediction.label,
        probability=prediction.probability,
        kind_probabilities=prediction.kind_probabilities,
        event_probabilities=prediction.event_probabilities,
    )


def lock(entry_ids: Sequence[int]) -> None:
    """Call this first in a transaction that changes labels, so that two never interleave."""
    Entry.objects.filter(pk__in=entry_ids).update(revision=F("revision"))


def update(entry_ids: Sequence[int], *, log: bool = True) -> None:
    """Call inside the transaction that changed a prediction, a correction or the text."""
    history = Correction.objects.using(database()).filter(
        entry__in=entry_ids, start=None, site_class=None, is_category=False
    )
    made = list(history.order_by("pk"))
    in_force = {change.entry_id: change for change in made if change.active}
    replaced = {change.entry_id for change in made if change.suspended}
    words, relabelled = class_words(), []
    for entry in (
        Entry.objects.using(database()).filter(pk__in=entry_ids).select_related("prediction")
    ):
        effective = ("", 0.0, 0, 0.0)
        if correction := in_force.get(entry.pk):
            effective = (correction.label, 1.0, correction.pk, 0.0)
        elif guess := getattr(entry, "prediction", None):
            doubt = review_priority.priority(entry, guess, words, entry.pk in replaced)
            effective = (guess.label, below_certainty(guess.probability), 0, doubt)
        if effective != (entry.label, entry.probability, entry.revision, entry.doubt):
            fields = dict(
                zip(("label", "probability", "revision", "doubt"), effective, strict=True)
            )
            Entry.objects.filter(pk=entry.pk).update(**fields)
        if effective[:2] != (entry.label, entry.probability):
            relabelled.append(entry.pk)
    if log:
        changes.record(relabelled)
