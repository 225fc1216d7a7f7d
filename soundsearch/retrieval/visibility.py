"""The host's rule for who sees what, applied in SQL to everything that the app shows."""

from django.apps import apps
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from soundsearch.models import Entry, Moment
from soundsearch.sources import get_source


def visible_entries(request: HttpRequest | None) -> QuerySet[Entry]:
    """No request means an anonymous visitor."""
    return Entry.objects.filter(_is_visible("sound_id", request))


def visible_moments(request: HttpRequest | None) -> QuerySet[Moment]:
    return Moment.objects.filter(_is_visible("entry__sound_id", request))


def _is_visible(key: str, request: HttpRequest | None) -> Exists:
    return Exists(get_source().visible(request or _anonymous_request()).filter(pk=OuterRef(key)))


def _anonymous_request() -> HttpRequest:
    request = HttpRequest()
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.models import AnonymousUser

        request.user = AnonymousUser()
    return request
