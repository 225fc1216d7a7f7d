"""Give a class to the whole library, a batch at a time, while search goes on."""

from collections.abc import Iterator
from contextlib import suppress

from django.db.models import Min

from soundsearch.labelling import memberships
from soundsearch.models import (
    Entry,
    SiteClass,
    after_commit,
    atomic,
    database,
    let_others_write,
    packed,
)
from soundsearch.models.encoder import identity
from soundsearch.retrieval.searching import searching
from soundsearch.teaching.scorers import Answers, CannotTeach, scorer_of
from soundsearch.work import publishing
from soundsearch.work.slices import run_slice

BATCH = 5000


def publish(site_class: SiteClass) -> None:
    """The first batch is done at once, and workers do any others."""
    _fit(site_class)
    _begin()


def _fit(site_class: SiteClass) -> None:
    with searching(None) as index:
        scorer = scorer_of(site_class, Answers.of(site_class), index)
    SiteClass.objects.filter(pk=site_class.pk).update(
        published=True, space=identity().space, applied=packed(scorer.numbers()), applied_up_to=0
    )


def publish_all() -> None:
    """There may be hundreds, so a worker fits them, as it does those of another encoder."""
    SiteClass.objects.filter(published=False).update(published=True, space="")
    after_commit(_continue_in_worker)


def withdraw(site_class: SiteClass) -> None:
    """Visitors lose it at once. Its answers stay."""
    SiteClass.objects.filter(pk=site_class.pk).update(published=False, applied_up_to=0)
    _begin()


def apply_in_slices() -> None:
    """First fit each published class that has no scorer in the present encoder's space."""
    with suppress(CannotTeach):
        for stale in SiteClass.objects.filter(published=True).exclude(space=identity().space):
            _fit(stale)
    run_slice(batches(), lambda _last: _continue_in_worker())


def batches() -> Iterator[None]:
    while _apply_batch():
        let_others_write()
        yield


def _begin() -> None:
    if _apply_batch():
        after_commit(_continue_in_worker)


def _continue_in_worker() -> None:
    publishing.send("soundsearch.apply_classes", [()])


def _apply_batch() -> bool:
    """Tells whether there is more to do. Classes that have come equally far share a pass."""
    unfinished = SiteClass.objects.using(database()).filter(applied_up_to__isnull=False)
    if (last := unfinished.aggregate(least=Min("applied_up_to"))["least"]) is None:
        return False
    later = Entry.objects.using(database()).filter(pk__gt=last).order_by("pk")
    entry_ids = list(later.values_list("pk", flat=True)[:BATCH])
    with atomic():
        classes = list(unfinished.select_for_update().filter(applied_up_to=last))
        memberships.update(entry_ids, classes)
        reached = entry_ids[-1] if len(entry_ids) == BATCH else None
        unfinished.filter(pk__in=[each.pk for each in classes]).update(applied_up_to=reached)
    return unfinished.exists()
