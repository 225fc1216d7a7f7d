"""The moderators' `loop` on ESC-10, and the time that `rescoring` a library takes."""

import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
from django.db import connection

from benchmarks import SOUNDS
from benchmarks.library import grow
from benchmarks.site import temporary_site
from benchmarks.timing import ask, milliseconds
from classifier.analysis import analyse
from classifier.dataset import read_dataset
from classifier.evaluation.findings import Table
from classifier.examples import load_examples
from classifier.learning import train_model
from classifier.learning.ridge import fit_ridge_untuned
from classifier.learning.site import site_examples
from classifier.model import load_model

STAND_INS = {"rain": "drip", "sea_waves": "ripple", "clock_tick": "impact"}
BUDGETS = (10, 30, 60)


def loop(media: Path) -> None:
    """Each fold in turn is unseen, and the moderator reviews from the other four."""
    from soundsearch import review
    from soundsearch.models import Entry
    from tests.hosts import app
    from tests.hosts.plain.models import Sound

    app.conf.task_always_eager = True
    clips = [clip for clip in read_dataset(SOUNDS / "esc10") if clip.label in STAND_INS]
    for number, clip in enumerate(clips):
        name = Path(shutil.copy(clip.path, media)).name
        Sound.objects.create(pk=number, title=clip.details["title"], file=name)
    queue = np.array(review.sound_queue(Entry.objects.all()).values_list("sound", flat=True))
    features = np.stack([analyse(clip.path).features for clip in clips])
    labels, folds = np.array([(STAND_INS[clip.label], clip.fold) for clip in clips]).T
    base, random = load_examples(), np.random.default_rng(0)
    rows = {}
    for name in ("review queue", "at random"):
        right = dict.fromkeys((0, *BUDGETS), 0)
        for fold in np.unique(folds):
            order = queue[folds[queue] != fold]
            order = random.permutation(order) if name == "at random" else order
            for budget in right:
                model, chosen = load_model(), order[:budget]
                if budget:
                    site = site_examples(base, features[chosen], labels[chosen])
                    model = train_model(base + site, fit_ridge_untuned)
                guesses = [
                    guess.label for guess in model.predict(features[folds == fold], base.key)
                ]
                right[budget] += np.sum(guesses == labels[folds == fold])
        rows[name] = {f"after {budget}": count / len(clips) for budget, count in right.items()}
    print(Table(f"Accuracy on {len(clips)} clips of unseen groups", rows).text())


def rescoring(media: Path) -> None:
    from soundsearch.learning.rescoring import batches
    from soundsearch.models import Prediction
    from soundsearch.work.threads import one_core

    grow(100_000, features=True)
    Prediction.objects.update(model="an older one")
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
