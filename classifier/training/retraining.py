"""Add a site's reviewed sounds to a base training set, and test whether that helps."""

from collections.abc import Callable, Sequence

import numpy as np

from classifier.models.kernel import Scaling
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
    points = Scaling.fit(base.features, base.families)(features)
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
    base: TrainingSet,
    site: TrainingSet,
    active: Model,
    known_as: np.ndarray,
    between_steps: Callable[[], object],
) -> Comparison:
    """Cross-validate. `known_as` is the label that `active` learnt each site sound as, or "".

    The active model has seen all the base data and some of the site's, so for those a stand-in
    speaks for it: the same training, without the fold.
    """
    base_folds, site_folds = grouped_folds(base, _FOLDS), _site_folds(site)
    trials = {"reviewed": Trial([], [], []), "base": Trial([], [], [])}
    for fold in range(_FOLDS):
        rest, is_training = base[base_folds != fold], site_folds != fold
        earlier = site.with_labels(known_as)[is_training & (known_as != "")]
        between_steps()
        stand_in = train_model(rest + earlier, fit_ridge_untuned)
        between_steps()
        candidate = train_model(rest + site[is_training], fit_ridge_untuned)
        for name, test, old in (
            ("base", base[(base_folds == fold) & base.original], stand_in),
            ("reviewed", site[~is_training & (known_as != "")], stand_in),
            ("reviewed", site[~is_training & (known_as == "")], active),
        ):
            trials[name].truth.extend(test.labels.tolist())
            trials[name].active.extend(p.label for p in old.predict(test.features, test.key))
            trials[name].candidate.extend(
                p.label for p in candidate.predict(test.features, test.key)
            )
    return Comparison(active.id, **trials)


def _site_folds(site: TrainingSet) -> np.ndarray:
    """Groups are dealt out label by label, which works however few a label has."""
    groups = dict.fromkeys(site.groups[np.argsort(site.labels, kind="stable")])
    fold_of = {group: number % _FOLDS for number, group in enumerate(groups)}
    return np.array([fold_of[group] for group in site.groups])
