"""The review `queue` against random order, and the time that `rescoring` a library takes."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor, wait
from itertools import product
from multiprocessing import get_context
from typing import Any

import numpy as np
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks import SOUNDS, report, size, thinned
from benchmarks.library import grow
from benchmarks.out_of_fold import base_set
from benchmarks.site import add_clips, moderators_request, temporary_site
from benchmarks.timing import ask, milliseconds
from classifier.training.dataset import Clip, read_dataset
from classifier.training.fitting import train_model
from classifier.training.retraining import site_training_set
from classifier.training.ridge import fit_ridge_untuned

# Each site has these classes of `esc50`, and its own view of which event each is.
SITES = {
    "weather": "rain:drip sea_waves:ripple clock_tick:impact wind:wind thunderstorm:explosion "
    "crackling_fire:deformation water_drops:drip pouring_water:pour toilet_flush:pour "
    "crickets:other chirping_birds:other frog:other insects:other",
    "household": "keyboard_typing:impact mouse_click:impact brushing_teeth:scraping "
    "can_opening:deformation door_wood_creaks:scraping door_wood_knock:impact cat:other dog:other "
    "vacuum_cleaner:wind washing_machine:rolling glass_breaking:impact drinking_sipping:pour "
    "breathing:wind clock_alarm:other",
    "street": "helicopter:whoosh airplane:whoosh train:rolling hand_saw:scraping footsteps:impact "
    "fireworks:explosion clapping:impact church_bells:impact engine:other siren:other "
    "car_horn:other chainsaw:other laughing:speech",
}
BUDGETS = size((25, 60), (2, 4))


def accuracies(clips: list[Clip], site: str, tested: str, seed: int | None) -> list[float]:
    """On the fold `tested`, after retraining at each budget. With no seed, the queue is followed.

    A bulk decision counts as one, and the moderator unticks the sounds that it does not suit.
    """
    from soundsearch import labelling
    from soundsearch.labelling import review
    from soundsearch.models import HALVES, Entry, unpacked
    from soundsearch.teaching.neighbours import same_mistake

    events, request = dict(pair.split(":") for pair in SITES[site].split()), moderators_request()
    rows = Entry.objects.exclude(vector=None).values_list(
        "pk", "sound", "analysis__encoder_features"
    )
    own = [(pk, clips[n - 1], data) for pk, n, data in rows if clips[n - 1].label in events]
    truth = {pk: events[clip.label] for pk, clip, _ in own}
    features = {pk: unpacked(data, HALVES) for pk, _, data in own}
    unseen = [pk for pk, clip, _ in own if clip.fold == tested]
    shown = Entry.objects.filter(pk__in=truth.keys() - unseen)
    order = np.random.default_rng(seed).permutation(sorted(truth.keys() - unseen)).tolist()
    reviewed: list[int] = []

    def decide(pk: int) -> Any:
        reviewed.append(pk)
        return labelling.correct(labelling.Target(pk), truth[pk], request.user, None)

    def accuracy() -> float:
        examples = base = base_set()
        if reviewed:
            stacked = np.stack([features[pk] for pk in reviewed])
            examples += site_training_set(base, stacked, [truth[pk] for pk in reviewed])
        model = train_model(examples, fit_ridge_untuned)
        guesses = model.predict(np.stack([features[pk] for pk in unseen]), base.key)
        return np.mean([g.label == truth[pk] for g, pk in zip(guesses, unseen, strict=True)])

    found, offered = [], list[int]()
    for decision in range(max(BUDGETS) if seed is not None else min(BUDGETS)):
        if offered:
            list(map(decide, offered))
            offered = []
        elif seed is not None and order:
            decide(order.pop())
        elif seed is None and (entry := review.next_sound(shown, "benchmark", [])):
            near = (each.pk for each in same_mistake(decide(entry.pk), request))
            offered = [pk for pk in near if truth.get(pk) == truth[entry.pk] and pk not in unseen]
        if decision + 1 in BUDGETS:
            found.append(accuracy())
    return found


def queue(folds: str = "23") -> None:
    clips = thinned([clip for clip in read_dataset(SOUNDS / "esc50") if clip.fold in folds], 50)
    add_clips(clips)
    names = [f"queue, {BUDGETS[0]}", *(f"random, {budget}" for budget in BUDGETS)]
    rows = {}
    for site, tested in thinned(list(product(SITES, folds)), 1):
        runs = []
        for seed in size((None, 1, 2), (None, 1)):
            with transaction.atomic():
                runs.append(accuracies(clips, site, tested, seed))
                transaction.set_rollback(True)
        figures = (*runs[0], *np.mean(runs[1:], axis=0))
        rows[f"{site}, fold {tested}"] = dict(zip(names, figures, strict=True))
    rows["mean"] = {name: np.mean([row[name] for row in rows.values()]) for name in names}
    report("Accuracy on unseen recordings, after so many decisions", rows)


def rescore_all() -> int:
    from soundsearch.learning.rescoring import batches
    from soundsearch.work.threads import one_core

    with one_core():
        return sum(batches())


def rescoring() -> None:
    """A worker's process re-scores, while a visitor searches once a second."""
    from soundsearch import models

    grow(size(100_000, 300), features=True)
    models.Prediction.objects.update(model="an older one")
    call_command("soundsearch_vectors", verbosity=0)
    query = {"query": "water", "facets": "tag,licence,author"}
    ask(query)
    pauses = (time.sleep(size(1, 0)) for _ in range(size(20, 2)))
    rows = {"search, before": milliseconds(ask, (query for _ in pauses))}
    started = time.perf_counter()
    connection.close()  # The fork must open its own.
    with ProcessPoolExecutor(1, get_context("fork")) as worker:
        work = worker.submit(rescore_all)
        cases = iter(lambda: None if wait([work], timeout=size(1, 0)).done else query, None)
        rows["search, meanwhile"] = milliseconds(ask, cases)
        count = work.result()
    seconds = time.perf_counter() - started
    report(f"Re-scored {count:,} sounds on {connection.vendor} in {seconds:.0f} s", rows)


if __name__ == "__main__":
    _, part, *database = sys.argv
    with temporary_site(*database):
        {"queue": queue, "rescoring": rescoring}[part]()
