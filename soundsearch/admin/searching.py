"""The search box of the admin's lists."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext as _

from soundsearch.engines.conditions import all_of
from soundsearch.models.lookups import id_list
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.searching import searching

_MOST_FOUND = 60_000


def with_text(query: str, request: HttpRequest, path_to_entry: str) -> Q:
    """It takes in hidden sounds too. The list itself is limited to what the moderator may see."""
    words = Words.of(parse(query[:MAX_QUERY_LENGTH], literal=True), literal=True)
    found: list[int] = []
    try:
        with searching(request) as index:
            wanted = all_of(words.all, words.not_excluded)
            found = index.items.entries(wanted, _MOST_FOUND).result().tolist()
    except SearchUnavailable as error:
        messages.error(request, str(error))
    if len(found) > _MOST_FOUND:
        messages.error(request, _("Over %d sounds match. Add a word.") % _MOST_FOUND)
        found = []
    return Q(**{f"{path_to_entry}pk__in": id_list(found)})
