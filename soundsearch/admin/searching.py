"""The search box of the admin's lists."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from soundsearch.engines.conditions import all_of
from soundsearch.models.lookups import has_integer_keys, id_list
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.query import read
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.words import Words, without

_MOST_FOUND = 60_000


def with_text(query: str, request: HttpRequest, path_to_entry: str) -> Q:
    """It takes in hidden sounds too. The list itself is limited to what the moderator may see."""
    reading, found = read(query[:MAX_QUERY_LENGTH], literal=True), None
    wanted = all_of(Words(reading.required).matches(), without(reading.excluded, literal=True))
    try:
        with searching(request) as index:
            if (found := index.items.sounds(wanted, _MOST_FOUND)) is None:
                messages.error(request, _("Over %d sounds match. Add a word.") % _MOST_FOUND)
    except SearchUnavailable as error:
        messages.error(request, str(error))
    number = "sound" if has_integer_keys() else "pk"
    return Q(**{f"{path_to_entry}{number}__in": id_list([] if found is None else found.tolist())})
