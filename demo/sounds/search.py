from itertools import islice

from django.db.models import QuerySet
from django.http import HttpRequest

import soundsearch
from demo.sounds.models import Sound, visible_to
from soundsearch.retrieval import SearchError
from soundsearch.sources import SoundSource

_SEARCHES = ("door + impact", "water dripping", "howling wind", "dog barking", "water + splash")
_SHOWN = 5


class DemoSource(SoundSource):
    def visible(self, request: HttpRequest) -> QuerySet[Sound]:
        return visible_to(request.user)


def searches_to_try(request: HttpRequest) -> list[str]:
    """A few that find something in this library, whichever it is."""
    try:
        tags = soundsearch.search(request=request, facets=["tag"], page_size=1).facets["tag"]
        found = (
            query
            for query in (*_SEARCHES, *tags)
            if soundsearch.search(query, request=request, page_size=1, counts=False).results
        )
        return list(islice(found, _SHOWN))
    except SearchError:
        return []
