"""Limit how many files one address may send."""

from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network

from django.http import HttpRequest
from django.utils import timezone
from rest_framework.settings import api_settings
from rest_framework.throttling import BaseThrottle

from soundsearch.conf import options
from soundsearch.models import QueryFile, database
from soundsearch.query_files.senders import keyed_hash


def address_of(request: HttpRequest | None) -> str:
    return keyed_hash(_client_address(request)) if request else ""


def is_over_limit(address: str) -> bool:
    since = timezone.now() - timedelta(minutes=1)
    recent = QueryFile.objects.using(database()).filter(address=address, sent_at__gt=since)
    return bool(address) and recent.count() >= options().EXAMPLES_PER_MINUTE


def _client_address(request: HttpRequest) -> str:
    """Anyone can send `X-Forwarded-For`, so it counts only where the host says it has proxies."""
    address = request.META.get("REMOTE_ADDR", "")
    if api_settings.NUM_PROXIES is not None:
        address = BaseThrottle().get_ident(request)  # type: ignore[arg-type]
    with suppress(ValueError):
        # One subscriber has a whole /64.
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(address)
