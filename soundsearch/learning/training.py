"""Train a candidate. This loads scikit-learn, so only workers and commands import it."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
from django.utils import timezone

from classifier.errors import ClassifierError, DatasetError
from classifier.features import require_same_features
from classifier.models import archive
from classifier.models.kernel import KernelClassifier
from classifier.training.fitting import train_model
from classifier.training.retraining import compare, site_training_set
from classifier.training.ridge import fit_ridge
from classifier.training.training_set import TrainingSet, load_training_set
from soundsearch.learning.active_model import activations, active_model, base_folder, base_model
from soundsearch.learning.candidates import State, reviewed
from soundsearch.learning.stored_features import features_of, has_features
from soundsearch.models import TrainedModel, database


def train(candidate_id: int, between_steps: Callable[[], object]) -> None:
    """Ends with the candidate ready or failed. If another worker has it, does nothing."""
    candidate = TrainedModel.objects.using(database()).filter(pk=candidate_id)
    if not candidate.filter(state=State.QUEUED).update(
        state=State.TRAINING, started_at=timezone.now()
    ):
        return
    try:
        candidate.update(state=State.READY, **_trained(between_steps))
    except ClassifierError as error:
        candidate.update(state=State.FAILED, reason=str(error))
    except BaseException as error:
        candidate.update(state=State.FAILED, reason=f"Training stopped ({type(error).__name__}).")
        raise


def _trained(between_steps: Callable[[], object]) -> dict[str, object]:
    active, folder = active_model(), base_folder()
    base = load_training_set(folder if folder.is_dir() else folder.parent)
    require_same_features(base_model().features, base.key)
    sounds = reviewed().filter(has_features(active.features, "analysis__")).order_by("pk")
    labels = dict(sounds.values_list("pk", "label"))
    site = _site_set(base, labels)
    earlier = base if active.features == base.key else load_training_set()
    learnt = activations().values_list("trained_on", flat=True).first() or {}
    known_as = np.array([learnt.get(str(pk), "") for pk in labels])
    comparison = compare(
        (base, site), (earlier, _site_set(earlier, labels)), active, known_as, between_steps
    )

    def fit(examples: TrainingSet) -> KernelClassifier:
        between_steps()
        return fit_ridge(examples)

    data = train_model(base + site, fit).to_bytes()
    return {
        "data": data,
        "fingerprint": archive.fingerprint(data),
        "feature_key": base.key,
        "comparison": asdict(comparison),
        "trained_on": {str(pk): label for pk, label in labels.items()},
    }


def _site_set(base: TrainingSet, labels: dict[int, str]) -> TrainingSet:
    features = features_of(list(labels), base.key)
    if len(features) < max(len(labels), 1):
        raise DatasetError("The reviewed sounds changed during training. Try again.")
    return site_training_set(base, np.stack([features[pk] for pk in labels]), [*labels.values()])
