"""Which sounds and moments have the site's published classes. An answer outranks the scorer."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Q

from classifier.encoder.teaching import Scorer
from soundsearch.models import (
    Correction,
    Membership,
    SiteClass,
    Vector,
    changes,
    database,
    unpacked,
)
from soundsearch.models.analysis import embeddings
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list

Member = tuple[int, int, int | None]
"""The ids of a class, an entry and perhaps a moment."""


def update(entry_ids: Sequence[int], classes: Sequence[SiteClass] | None = None) -> None:
    """Call inside the transaction that changed a vector or an answer."""
    if classes is None:
        classes = list(SiteClass.objects.using(database()).filter(published=True))
    if not classes:
        return
    new, gone = differences(entry_ids, classes)
    if gone:
        Membership.objects.filter(pk__in=id_list(gone.values())).delete()
    Membership.objects.bulk_create(
        Membership(site_class_id=c, entry_id=e, moment_id=m) for c, e, m in new
    )
    changes.record(sorted({entry for _, entry, _ in (*new, *gone)}))


def differences(
    entry_ids: Sequence[int], classes: Sequence[SiteClass]
) -> tuple[set[Member], dict[Member, int]]:
    """The memberships that are missing, and those that are too many, each with its row's id."""
    stored = Membership.objects.using(database()).filter(
        entry__in=id_list(entry_ids), site_class__in=id_list(each.pk for each in classes)
    )
    known = {row[1:]: row[0] for row in stored.values_list("pk", "site_class", "entry", "moment")}
    wanted = _members(entry_ids, [each for each in classes if each.published])
    return wanted - known.keys(), {member: known[member] for member in known.keys() - wanted}


def _members(entry_ids: Sequence[int], classes: list[SiteClass]) -> set[Member]:
    space = identity().space or "none"
    vectors = Vector.objects.using(database()).filter(embedding_space=space)
    columns = ("entry", "moment__entry", "moment", "embedding")
    rows = [
        row
        for own in (Q(entry__in=id_list(entry_ids)), Q(moment__entry__in=id_list(entry_ids)))
        for row in vectors.filter(own).values_list(*columns)
    ]
    found: set[Member] = set()
    if rows and (scored := [each for each in classes if each.space == space]):
        items = embeddings(row[3] for row in rows)
        for each in scored:
            scorer = Scorer.from_numbers(unpacked(each.applied))
            for row in np.flatnonzero(scorer.scores(items) >= scorer.threshold).tolist():
                entry, recording, moment, _ = rows[row]
                found.add((each.pk, entry or recording, moment))
    answers = Correction.objects.using(database()).filter(
        entry__in=id_list(entry_ids), site_class__in=id_list(c.pk for c in classes), active=True
    )
    given = {row[:2]: row[2] for row in answers.values_list("site_class", "entry", "label")}
    confirmed = {(*pair, None) for pair, label in given.items() if label == "yes"}
    return {member for member in found if given.get(member[:2]) != "no"} | confirmed
