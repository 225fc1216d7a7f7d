"""Give a class to the whole library, a batch at a time, while search goes on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from typing import Any

from django.db.models import Min, QuerySet

from soundsearch.labelling import effective_label, memberships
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
from soundsearch.models.lookups import id_list
from soundsearch.retrieval.searching import searching
from soundsearch.teaching.scorers import Answers, CannotTeach, scorer_of
from soundsearch.work import publishing
from soundsearch.work.slices import run_slice

BATCH, _PAIRS_A_BATCH = 5000, 250_000
"""A batch has at most so many sounds, and so many pairs of a sound and a class."""
ROWS_A_TRANSACTION, _ROWS_A_SOUND = 2000, 4
"""A transaction writes about so many memberships. Scoring a sound counts as a few more."""


def publish(site_class: SiteClass) -> None:
    """The first batch is done at once, and workers do any others."""
    own = SiteClass.objects.filter(pk=site_class.pk)
    own.update(published=True, withdrawn=False, **_fitted(site_class))
    _begin(own)


def publish_drafts() -> int:
    """There may be hundreds, so a worker fits them, as it does those of another encoder."""
    drafts = SiteClass.objects.filter(published=False, withdrawn=False)
    count = drafts.update(published=True, space="")
    after_commit(_continue_in_worker)
    return count


def withdraw(site_class: SiteClass) -> None:
    """Visitors lose it at once. Its answers stay."""
    own = SiteClass.objects.filter(pk=site_class.pk)
    own.update(published=False, withdrawn=True, applied_up_to=0)
    _begin(own)


def apply_in_slices() -> None:
    run_slice(batches(), lambda _last: _continue_in_worker())


def batches() -> Iterator[None]:
    """First fit each published class that has no scorer in the present encoder's space."""
    stale = SiteClass.objects.filter(published=True).exclude(space=identity().space)
    with suppress(CannotTeach):
        for site_class in stale.all():
            # A moderator may have withdrawn it, or published it anew, in the meantime.
            stale.filter(pk=site_class.pk).update(**_fitted(site_class))
            yield
    while _apply_batch(SiteClass.objects.all()):
        let_others_write()
        yield


def _fitted(site_class: SiteClass) -> dict[str, Any]:
    with searching(None) as index:
        scorer = scorer_of(site_class, Answers.of(site_class), index)
    return {"space": identity().space, "applied": packed(scorer.numbers()), "applied_up_to": 0}


def _begin(classes: QuerySet[SiteClass]) -> None:
    if _apply_batch(classes):
        after_commit(_continue_in_worker)


def _continue_in_worker() -> None:
    publishing.send("soundsearch.apply_classes", [()])


def _apply_batch(among: QuerySet[SiteClass]) -> bool:
    """Tells whether there is more to do. Classes that have come equally far share a pass."""
    unfinished = among.using(database()).filter(applied_up_to__isnull=False)
    last = unfinished.aggregate(least=Min("applied_up_to"))["least"]
    if last is None or not (classes := list(unfinished.filter(applied_up_to=last))):
        return last is not None
    size = min(BATCH, _PAIRS_A_BATCH // len(classes))
    later = Entry.objects.using(database()).filter(pk__gt=last).order_by("pk")
    entry_ids = list(later.values_list("pk", flat=True)[:size])
    same = SiteClass.objects.using(database()).filter(pk__in=id_list(c.pk for c in classes))
    for number, part in enumerate(_parts_to_change(entry_ids, classes)):
        if number:
            let_others_write()
        with atomic():
            # These few are scored again under the lock, since an answer may have come meanwhile.
            effective_label.lock(part)
            memberships.update(part, list(same.all()))
    with atomic():
        # A class that was published anew or withdrawn during this batch must start again.
        before, now = set(map(_state, classes)), set(map(_state, same.select_for_update()))
        done = same.filter(pk__in=id_list(pk for pk, *_ in before & now))
        done.update(applied_up_to=entry_ids[-1] if len(entry_ids) == size else None)
    return unfinished.exists()


def _parts_to_change(entry_ids: Sequence[int], classes: list[SiteClass]) -> list[list[int]]:
    """The entries whose memberships are wrong, a transaction's worth at a time."""
    new, gone = memberships.differences(entry_ids, classes)
    rows = Counter(entry for _, entry, _ in (*new, *gone))
    wrong = sorted(rows)
    so_far = dict(zip(wrong, accumulate(_ROWS_A_SOUND + rows[pk] for pk in wrong), strict=True))
    return [list(part) for _, part in groupby(wrong, lambda pk: so_far[pk] // ROWS_A_TRANSACTION)]


def _state(site_class: SiteClass) -> tuple[int, bool, int | None, bytes]:
    return site_class.pk, site_class.published, site_class.applied_up_to, bytes(site_class.applied)
