"""Work out the label that counts for a sound, from its prediction and its correction."""

from collections.abc import Sequence

from django.db.models import F

from classifier import model
from soundsearch.backends.text import text_index
from soundsearch.models import Correction, Entry, Prediction, database
from soundsearch.vocabulary import class_words

# Below 1, so that a correction wins every tie.
_MOST_CERTAIN = 0.9999
_TEXT_DISAGREES, _AUDIO_REPLACED = 0.5, 2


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
    """Begin a transaction that changes labels with this, so that such changes take turns."""
    Entry.objects.filter(pk__in=entry_ids).update(revision=F("revision"))


def settle(entry_ids: Sequence[int]) -> None:
    """Call inside the transaction that changed a prediction, a correction or the text."""
    history = Correction.objects.using(database()).filter(entry__in=entry_ids, start=None)
    changes = list(history.order_by("pk"))
    in_force = {change.entry_id: change for change in changes if change.active}
    replaced = {change.entry_id for change in changes if change.suspended}
    words, relabelled = class_words(), []
    for entry in (
        Entry.objects.using(database()).filter(pk__in=entry_ids).select_related("prediction")
    ):
        verdict = ("", 0.0, 0, 0.0)
        if correction := in_force.get(entry.pk):
            verdict = (correction.label, 1.0, correction.pk, 0.0)
        elif guess := getattr(entry, "prediction", None):
            doubt = _doubt(guess, named_in_text(entry, words))
            doubt += _AUDIO_REPLACED * (entry.pk in replaced)
            verdict = (guess.label, min(guess.probability, _MOST_CERTAIN), 0, doubt)
        if verdict != (entry.label, entry.probability, entry.revision, entry.doubt):
            fields = dict(zip(("label", "probability", "revision", "doubt"), verdict, strict=True))
            Entry.objects.filter(pk=entry.pk).update(**fields)
        if verdict[0] != entry.label:
            relabelled.append(entry.pk)
    text_index(database()).relabelled(relabelled)


def named_in_text(entry: Entry, words: dict[str, str]) -> set[str]:
    """The labels that a sound's tags or title name, by `class_words()`."""
    terms = f"{entry.tag_terms} {entry.title_terms}".split()
    return {words[term] for term in terms if term in words}


def _doubt(guess: Prediction, named: set[str]) -> float:
    """High where the two likeliest labels are close, and where the text names another class."""
    first, second, *_ = (*guess.result.label_probabilities.values(), 0)
    disagrees = bool(named) and guess.label not in named
    return max(1 - (first - second), 1e-4) + _TEXT_DISAGREES * disagrees
