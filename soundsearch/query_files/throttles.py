"""Limit how often one address may ask for costly work."""

import logging
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from typing import Any

from django.core.cache import DEFAULT_CACHE_ALIAS, caches
from django.core.cache.backends.dummy import DummyCache
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest
from rest_framework.settings import api_settings
from rest_framework.throttling import SimpleRateThrottle

from soundsearch.query_files.senders import keyed_hash

logger = logging.getLogger(__name__)
# The limit must hold even where the host's cache is down, or keeps nothing.
_own_cache = LocMemCache("soundsearch", {"max_entries": 10_000})


class _PerMinute(SimpleRateThrottle):
    def __init__(self, scope: str, limit: float) -> None:
        self.scope, self.rate = scope, f"{max(round(limit), 1)}/minute"
        super().__init__()

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"soundsearch.{self.scope}.{keyed_hash(self.get_ident(request))}"

    def get_ident(self, request: Any) -> str:
        # Anyone can send `X-Forwarded-For`, so it counts only where the host says it has proxies.
        address = request.META.get("REMOTE_ADDR", "")
        if api_settings.NUM_PROXIES is not None:
            address = super().get_ident(request)
        with suppress(ValueError):
            # One subscriber has a whole /64.
            parsed = IPv6Address(address)
            return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
        return str(address)


def allows(request: HttpRequest | None, scope: str, per_minute: float) -> bool:
    """Counts the request, if it is allowed. A call from the host's own code always is."""
    if request is None:
        return True
    throttle = _PerMinute(scope, per_minute)
    if not isinstance(caches[DEFAULT_CACHE_ALIAS], DummyCache):
        try:
            return throttle.allow_request(request, None)  # type: ignore[arg-type]
        except Exception as error:  # Each backend has errors of its own.
            logger.warning("The cache did not answer (%r).", error)
    throttle.cache = _own_cache
    return throttle.allow_request(request, None)  # type: ignore[arg-type]
