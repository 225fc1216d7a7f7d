"""What a moderator may review, and what they should review next."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from soundsearch.conf import options
from soundsearch.labelling import families
from soundsearch.labelling.review_priority import AUDIO_REPLACED
from soundsearch.models import Entry, Moment
from soundsearch.sources import get_source

_RESERVED_FOR = timedelta(minutes=2)


def is_reviewable(request: HttpRequest, path_to_entry: str = "") -> Exists:
    key = OuterRef(f"{path_to_entry}sound_id")
    return Exists(get_source().reviewable(request).filter(pk=key))


def sees_all(request: HttpRequest) -> bool:
    return not get_source().reviewable(request).query.where


def reviewable_entries(request: HttpRequest) -> QuerySet[Entry]:
    return Entry.objects.filter(is_reviewable(request))


def reviewable_moments(request: HttpRequest) -> QuerySet[Moment]:
    return listed_moments().filter(is_reviewable(request, "entry__"))


def correctable_moments(request: HttpRequest) -> QuerySet[Moment]:
    """Search also lists excerpts, which the admin's list leaves out."""
    moments = listed_moments() | Moment.objects.filter(rank__isnull=False)
    return moments.filter(is_reviewable(request, "entry__"))


def listed_moments() -> QuerySet[Moment]:
    """Includes rejected moments, but not the predictions that a correction hides."""
    return Moment.objects.filter(within=None).exclude(label="", revision=0)


def sound_queue(entries: QuerySet[Entry], above: float = 0) -> QuerySet[Entry]:
    return entries.filter(doubt__gt=above).order_by("-doubt", "-pk")


def moment_queue(moments: QuerySet[Moment]) -> QuerySet[Moment]:
    """The unreviewed moments that search may show, least probable first."""
    shown = moments.filter(rank__isnull=False, probability__gte=options().MOMENT_THRESHOLD)
    return shown.filter(revision=0).order_by("probability", "pk")


def next_sound(entries: QuerySet[Entry], reviewer: str, skipped: Sequence[int]) -> Entry | None:
    """Sounds whose audio was replaced, then one of each large family, then the most doubtful."""
    queue = sound_queue(entries)
    if urgent := take_next(sound_queue(entries, AUDIO_REPLACED), reviewer, skipped):
        return urgent
    chosen = (queue.filter(pk=pk) for pk in families.representatives(queue, skipped))
    taken = (take_next(each, reviewer, skipped) for each in chain(chosen, [queue]))
    return next(filter(None, taken), None)


def take_next(queue: QuerySet[Any], reviewer: str, skipped: Sequence[int]) -> Any:
    """Reserve and return the first row that no other moderator has open."""
    now = timezone.now()
    is_free = Q(reserved_until=None) | Q(reserved_until__lt=now) | Q(reviewer=reviewer)
    for row in queue.filter(is_free).exclude(pk__in=skipped)[:5]:
        free = queue.model.objects.filter(is_free, pk=row.pk)
        if free.update(reviewer=reviewer, reserved_until=now + _RESERVED_FOR):
            return row
    return None
