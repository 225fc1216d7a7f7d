"""The learners that `--learner` chooses between: the default, and the paper's."""

from classifier.papers.svm import fit_svm
from classifier.training.fitting import Learner
from classifier.training.ridge import fit_ridge

LEARNERS: dict[str, Learner] = {"ridge": fit_ridge, "svm": fit_svm}
