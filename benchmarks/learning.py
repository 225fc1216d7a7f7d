"""The moderators' `loop` on ESC-10, and the time that `rescoring` a library takes."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
from django.db import connection

from benchmarks import SOUNDS
from benchmarks.library import grow
from benchmarks.site import temporary_site
from benchmarks.timing import ask, milliseconds
from classifier.analysis import analyse
from classifier.evaluation.findings import Table
from classifier.models.model import Prediction, load_model
from classifier.training.dataset import read_dataset
from classifier.training.fitting import train_model
from classifier.training.retraining import site_training_set
from classifier.training.ridge import fit_ridge_untuned
from classifier.training.training_set import load_training_set

STAND_INS = {"rain": "drip", "sea_waves": "ripple", "clock_tick": "impact"}
BUDGETS = (10, 30, 60)


def loop(media: Path) -> None:
    """Each fold in turn is unseen, and the moderator reviews from the other four."""
    from tests.hosts import app
    from tests.hosts.plain.models import Sound

    app.conf.task_always_eager = True
    clips = [clip for clip in read_dataset(SOUNDS / "esc10") if clip.label in STAND_INS]
    for number, clip in enumerate(clips):
        name, text = Path(shutil.copy(clip.path, media)).name, clip.details
        Sound.objects.create(pk=number, title=text["title"], keywords=text["tags"], file=name)
    features = np.stack([analyse(clip.path).features for clip in clips])
    labels, folds = np.array([(STAND_INS[clip.label], clip.fold) for clip in clips]).T
    base, random = load_training_set(), np.random.default_rng(0)

    def accuracy(order: Callable[[list[Prediction]], Iterable[int]]) -> dict[str, float]:
        """The moderator retrains at each budget, and carries on in the new model's order."""
        right = dict.fromkeys((0, *BUDGETS), 0)
        for fold in np.unique(folds):
            chosen: list[int] = []
            guesses = load_model().predict(features, base.key)
            for budget in right:
                if budget:
                    left = [n for n in order(guesses) if folds[n] != fold and n not in chosen]
                    chosen += left[: budget - len(chosen)]
                    site = site_training_set(base, features[chosen], labels[chosen])
                    model = train_model(base + site, fit_ridge_untuned)
                    guesses = model.predict(features, base.key)
                is_right = labels == [guess.label for guess in guesses]
                right[budget] += is_right[folds == fold].sum()
        return {f"after {budget}": count / len(clips) for budget, count in right.items()}

    rows = {"review queue": accuracy(_queue)}
    for draw in range(1, 4):
        rows[f"at random, draw {draw}"] = accuracy(lambda _: random.permutation(len(clips)))
    print(Table(f"Accuracy on {len(clips)} clips of unseen groups", rows).text())


def _queue(guesses: list[Prediction]) -> list[int]:
    """The sounds in the order of the app's own queue, given these predictions."""
    from soundsearch import models
    from soundsearch.labelling import effective_label, review

    entries = models.Entry.objects.order_by("sound_id")
    for entry, guess in zip(entries, guesses, strict=True):
        effective_label.prediction_row(entry.pk, guess, "benchmark").save()
    effective_label.update([entry.pk for entry in entries])
    return list(review.sound_queue(entries).values_list("sound", flat=True))


def rescoring(media: Path) -> None:
    from soundsearch import models
    from soundsearch.learning.rescoring import batches
    from soundsearch.work.threads import one_core

    grow(100_000, features=True)
    models.Prediction.objects.update(model="an older one")
    query = {"query": "water + splash"}
    rows = {"search, before": milliseconds(ask, [query] * 50)}
    started = time.perf_counter()
    with one_core(), ThreadPoolExecutor(1) as thread:
        work = thread.submit(lambda: sum(batches()))
        cases = iter(lambda: None if wait([work], timeout=1).done else query, None)
        rows["search, meanwhile"] = milliseconds(ask, cases)
        count = work.result()
    seconds = time.perf_counter() - started
    print(
        Table(f"Re-scored {count:,} sounds on {connection.vendor} in {seconds:.0f} s", rows).text()
    )


if __name__ == "__main__":
    _, part, *database = sys.argv
    with temporary_site(*database) as folder:
        {"loop": loop, "rescoring": rescoring}[part](folder)
