from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from classifier.evaluation.findings import Table
from classifier.training.comparison import Comparison
from soundsearch.learning import candidates, rescoring, training
from soundsearch.learning.active_model import active_model
from soundsearch.management import base
from soundsearch.models import TrainedModel


class Command(base.Command):
    help = "Train a model on the site's corrections, and activate it unless it is worse."

    def add_arguments(self, parser: CommandParser) -> None:
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--no-activate", action="store_true", help="only train and compare")
        instead.add_argument("--activate", type=int, metavar="N", help="activate model N instead")
        instead.add_argument("--rollback", action="store_true", help="return to the model before")
        parser.add_argument("--force", action="store_true", help="activate even a worse model")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if options["rollback"]:
                candidates.roll_back()
            else:
                candidate = self._stored(options["activate"] or self._train())
                if options["no_activate"]:
                    return
                self._activate(candidate, options["force"])
        except candidates.CannotProceed as error:
            raise CommandError(error) from error
        total = rescoring.outdated().count()
        with tqdm(desc="Re-scoring", total=total, disable=None) as bar:
            for count in rescoring.batches():
                bar.update(count)
        self.stdout.write(f"Model {active_model().id} is active, and the library is re-scored.")

    def _train(self) -> int:
        pk = candidates.new_candidate().pk
        with tqdm(desc="Training", total=8, disable=None) as bar:
            training.train(pk, bar.update)
        candidate = self._stored(pk)
        if candidate.state != candidates.State.READY:
            raise CommandError(candidate.reason or "A worker is training this model instead.")
        comparison = Comparison.from_json(candidate.comparison)
        headline = {
            "reviewed sounds, accuracy": comparison.reviewed.accuracy(),
            "base data, balanced accuracy": comparison.base.balanced_accuracy(),
        }
        for table in (
            Table("Recall on reviewed sounds", comparison.reviewed.per_class()),
            Table("The candidate's confusion (rows are true)", comparison.reviewed.confusion()),
            Table(f"Model {pk}, on held-out groups", headline),
        ):
            self.stdout.write(f"{table.text()}\n\n")
        return pk

    def _activate(self, candidate: TrainedModel, force: bool) -> None:
        try:
            candidates.activate(candidate, insist=force)
        except candidates.CannotProceed as error:
            insist = f" To insist: --activate {candidate.pk} --force" * (not force)
            raise CommandError(f"{error}{insist}") from error

    def _stored(self, pk: int) -> TrainedModel:
        if candidate := TrainedModel.objects.filter(pk=pk).first():
            return candidate
        raise CommandError(f"There is no model {pk}.")
