"""Sounds that sound alike and have one label are mostly right together, or wrong together."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Max, QuerySet

from classifier.models.similarity import DIMENSIONS, joined, load_space
from soundsearch.models import Entry
from soundsearch.models.analysis import embeddings, timbres
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list

ALIKE = 0.62
"""The least similarity of two sounds of one family."""
_SMALLEST, _SAMPLE, _REVIEWED = 3, 1500, 1000
# Once a family has a reviewed member, more of it teaches little.
_KNOWN = 0.55
_VECTOR = ("vector__data", "vector__embedding_space", "vector__embedding")


def representatives(queue: QuerySet[Entry], skipped: Sequence[int], count: int = 5) -> list[int]:
    """One entry from the middle of each of the largest families that nobody has reviewed."""
    last = Entry.objects.aggregate(last=Max("pk"))["last"] or 0
    if last > 2 * _SAMPLE:
        # The sample changes with each hundred uploads, so that every sound has its chance.
        some = np.random.default_rng(last // 100).integers(1, last + 1, _SAMPLE).tolist()
        queue = queue.filter(pk__in=id_list(some))
    ids, labels, doubts, vectors = _vectors(queue.exclude(pk__in=skipped).order_by("pk"))
    if len(ids) < _SMALLEST:
        return []
    reviewed = Entry.objects.filter(
        correction__active=True,
        correction__start=None,
        correction__is_category=False,
        revision__gt=0,
    )
    known = _vectors(reviewed.order_by("-correction__pk")[:_REVIEWED], vectors.shape[1])[3]
    is_open = (vectors @ known.T).max(axis=1, initial=0) < _KNOWN
    codes = np.unique(labels, return_inverse=True)[1]
    is_kin = (vectors @ vectors.T >= ALIKE) & (codes[:, None] == codes)
    kin = is_kin.astype(np.float32)
    # Confident errors count too, though less than the model's own doubts.
    worth = 0.5 + np.minimum(doubts, 1.5, dtype=np.float32)
    found: list[int] = []
    while len(found) < count:
        sizes = is_open * (kin @ is_open)
        best = (is_open * (sizes >= _SMALLEST) * (kin @ (worth * is_open))).argmax()
        if sizes[best] < _SMALLEST:
            break
        found.append(int(ids[best]))
        is_open &= ~is_kin[best]
    return found


def _vectors(entries: QuerySet[Entry], size: int | None = None) -> tuple[np.ndarray, ...]:
    """Of those with an embedding, if most have one, and else the timbre of all."""
    space = identity().space or None
    columns = ("pk", "label", "doubt", "vector__space", *_VECTOR)
    rows = [row for row in entries.values_list(*columns) if row[3] == load_space().id]
    embedded = [row for row in rows if row[5] == space]
    is_joined = size > DIMENSIONS if size else len(embedded) > len(rows) / 2
    rows = embedded if is_joined else rows
    vectors = timbres(row[4] for row in rows)
    if is_joined:
        vectors = joined(vectors, embeddings(row[6] for row in rows).vectors)
    return *(np.array([row[column] for row in rows]) for column in range(3)), vectors
