"""Add a site's reviewed sounds to a base training set, and test whether that helps."""

from collections.abc import Callable, Sequence

import numpy as np

from classifier.models.model import Model
from classifier.training.comparison import Comparison, Trial
from classifier.training.fitting import train_model
from classifier.training.folds import grouped_folds
from classifier.training.ridge import fit_ridge_untuned
from classifier.training.training_set import TrainingSet

_FOLDS = 3
# A squared distance between scaled features, in which unrelated sounds are about 2 apart. Separate
# recordings of a texture, such as rain, are little further than this, and must not share one fold.
_NEAR_DUPLICATE = 0.08


def site_training_set(
    base: TrainingSet, features: np.ndarray, labels: Sequence[str]
) -> TrainingSet:
    """A site's sound weighs as much as a base clip with its copies. Duplicates share a group."""
    points = base.scaling()(features)
    groups = np.arange(len(points))
    for number in range(1, len(points)):
        distances = np.square(points[:number] - points[number]).sum(axis=1)
        if distances.min() < _NEAR_DUPLICATE:
            groups[number] = groups[distances.argmin()]
    return TrainingSet(
        base.key,
        base.families,
        features,
        labels=np.array(labels),
        groups=np.array([f"site {group}" for group in groups]),
        folds=np.full(len(points), ""),
        clips=np.arange(len(points)),
        original=np.ones(len(points), dtype=bool),
        weights=np.full(len(points), len(base) / base.original.sum(), dtype=np.float32),
    )


def compare(
    new: tuple[TrainingSet, TrainingSet],
    old: tuple[TrainingSet, TrainingSet],
    active: Model,
    known_as: np.ndarray,
    between_steps: Callable[[], object],
) -> Comparison:
    """Cross-validate. `known_as` is the label that `active` learnt each site sound as, or "".

    `new` and `old` are the base set and the site's, in the candidate's features and in the active
    model's. That model has seen all the base data and some of the site's, so for those a stand-in
    speaks for it: the same training, without the fold.
    """
    (base, site), (old_base, old_site) = new, old
    fold_of = dict(zip(base.groups, grouped_folds(base, _FOLDS), strict=True))
    folds, old_folds = (np.array([fold_of[g] for g in each.groups]) for each in (base, old_base))
    site_folds, is_known = _site_folds(site), known_as != ""
    reviewed, on_base = Trial([], [], []), Trial([], [], [])
    for fold in range(_FOLDS):
        is_held = site_folds == fold
        between_steps()
        earlier = old_site.with_labels(known_as)[~is_held & is_known]
        stand_in = train_model(old_base[old_folds != fold] + earlier, fit_ridge_untuned)
        between_steps()
        candidate = train_model(base[folds != fold] + site[~is_held], fit_ridge_untuned)
        test = base[(folds == fold) & base.original]
        on_base.truth.extend(test.labels.tolist())
        on_base.candidate.extend(_labels(candidate, test))
        on_base.active.extend(_labels(stand_in, old_base[(old_folds == fold) & old_base.original]))
        for rows, model in ((is_held & is_known, stand_in), (is_held & ~is_known, active)):
            reviewed.truth.extend(site.labels[rows].tolist())
            reviewed.candidate.extend(_labels(candidate, site[rows]))
            reviewed.active.extend(_labels(model, old_site[rows]))
    return Comparison(active.id, reviewed, on_base)


def _labels(model: Model, sounds: TrainingSet) -> list[str]:
    return [prediction.label for prediction in model.predict(sounds.features, sounds.key)]


def _site_folds(site: TrainingSet) -> np.ndarray:
    """Groups are dealt out label by label, which works however few a label has."""
    groups = dict.fromkeys(site.groups[np.argsort(site.labels, kind="stable")])
    fold_of = {group: number % _FOLDS for number, group in enumerate(groups)}
    return np.array([fold_of[group] for group in site.groups])
