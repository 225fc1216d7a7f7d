"""The site's own classes in a search: as a filter, as a query and on results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from classifier.encoder.teaching import Scorer
from classifier.search import words
from soundsearch.engines import schema
from soundsearch.engines.base import VectorQuery
from soundsearch.engines.conditions import Condition, Has, all_of
from soundsearch.models import Membership, SiteClass, unpacked
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list
from soundsearch.retrieval.errors import SearchError

PARAMETER = "site_class"


@dataclass(frozen=True)
class Typed:
    """A class that a query names: after a plus, or as the whole of it."""

    pk: int
    name: str
    rest: str
    is_filter: bool

    @property
    def members(self) -> Condition:
        return Has(schema.CLASS, (str(self.pk),))

    def direction(self) -> VectorQuery | None:
        """Its nearest members are the surest. None if another encoder's scorer is still in use."""
        stored = SiteClass.objects.filter(pk=self.pk, space=identity().space or "none")
        numbers = stored.values_list("applied", flat=True).first()
        return (
            VectorQuery.of_words(Scorer.from_numbers(unpacked(numbers)).direction)
            if numbers
            else None
        )


def typed(query: str, published: dict[int, str]) -> Typed | None:
    before, plus, after = query.rpartition("+")
    wanted = words.name_stems(after)
    found = (pk for pk, name in published.items() if words.name_stems(name) == wanted)
    if (pk := next(found, None)) is None or any(sign in after for sign in '"*:') or " -" in after:
        return None
    return Typed(pk, published[pk], before if plus else query, is_filter=bool(plus))


def having(names: Sequence[str], published: dict[int, str]) -> Condition:
    """Each further class narrows the search."""
    ids = {words.name_stems(name): str(pk) for pk, name in published.items()}
    if unknown := [name for name in names if words.name_stems(name) not in ids]:
        raise SearchError(PARAMETER, _("There is no class “%s”.") % unknown[0])
    return all_of(*(Has(schema.CLASS, (ids[words.name_stems(name)],)) for name in names))


def names_by_item(entry_ids: Sequence[int]) -> dict[int, list[str]]:
    members = Membership.objects.filter(entry__in=id_list(entry_ids), site_class__published=True)
    found = defaultdict(list)
    for entry, moment, name in members.values_list("entry", "moment", "site_class__name"):
        found[-moment if moment else entry].append(name)
    return {item: sorted(names) for item, names in found.items()}
