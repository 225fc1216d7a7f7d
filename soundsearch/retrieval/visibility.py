"""The host's rule for who sees what, applied in SQL to everything that the app shows."""

from django.apps import apps
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from soundsearch.models import Entry
from soundsearch.sources import get_source


def visible_entries(request: HttpRequest | None) -> QuerySet[Entry]:
    """No request means an anonymous visitor."""
    sounds = get_source().visible(request or _anonymous_request())
    return Entry.objects.filter(Exists(sounds.filter(pk=OuterRef("sound_id"))))


def _anonymous_request() -> HttpRequest:
    request = HttpRequest()
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.models import AnonymousUser

        request.user = AnonymousUser()
    return request
