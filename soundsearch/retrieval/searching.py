from typing import Any

from django.http import HttpRequest

from soundsearch.retrieval import matching
from soundsearch.retrieval.counting import capped_count, class_counts
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.query import read
from soundsearch.retrieval.ranking import ranked
from soundsearch.retrieval.results import Page, load_results
from soundsearch.retrieval.visibility import visible_entries


def search(query: str = "", *, request: HttpRequest | None = None, **filters: Any) -> Page:
    """One page of the sounds that the viewer of `request`, or else anyone, may see.

    The filters are the fields of `Criteria`. One that is out of bounds raises `SearchError`.
    """
    criteria = Criteria(query, **filters)
    reading = read(
        query, event=criteria.event, literal=criteria.literal, baseline=criteria.ranking == "text"
    )
    entries = matching.with_words(visible_entries(request), reading, criteria)
    matches = entries.filter(matching.of_class(reading, criteria, entries.db))
    is_short = matching.short_enough(criteria)
    order = ranked(matches.filter(is_short), reading, criteria).values_list("pk", flat=True)
    return Page(
        load_results(list(order[criteria.offset : criteria.end])),
        total=capped_count(matches.filter(is_short)),
        longer=capped_count(matches.exclude(is_short)),
        classes=class_counts(entries.filter(is_short)),
        criteria=criteria,
        reading=reading,
    )
