"""Train a candidate. This loads scikit-learn, so only workers and commands import it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from django.utils import timezone

from classifier.errors import ClassifierError
from classifier.features import require_same_features
from classifier.models import archive
from classifier.models.kernel import KernelClassifier
from classifier.training.fitting import train_model
from classifier.training.retraining import compare, site_training_set
from classifier.training.ridge import fit_ridge
from classifier.training.training_set import TrainingSet, load_training_set
from soundsearch.conf import options
from soundsearch.learning.active_model import activations, active_model, base_model
from soundsearch.learning.candidates import State, reviewed
from soundsearch.models import TrainedModel, database, unpacked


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
    folder = Path(options().MODEL)
    base = load_training_set(folder if folder.is_dir() else folder.parent)
    require_same_features(base_model().features, base.key)
    rows = list(reviewed().order_by("pk").values_list("pk", "label", "analysis__features"))
    site = site_training_set(
        base, np.stack([unpacked(row[2]) for row in rows]), [row[1] for row in rows]
    )
    learnt = activations().values_list("trained_on", flat=True).first() or {}
    known_as = np.array([learnt.get(str(pk), "") for pk, *_ in rows])
    comparison = compare(base, site, active_model(), known_as, between_steps)

    def fit(examples: TrainingSet) -> KernelClassifier:
        between_steps()
        return fit_ridge(examples)

    data = train_model(base + site, fit).to_bytes()
    return {
        "data": data,
        "fingerprint": archive.fingerprint(data),
        "feature_key": base.key,
        "comparison": asdict(comparison),
        "trained_on": {str(pk): label for pk, label, _ in rows},
    }
