"""Limit how often one address may ask for costly work."""

from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from typing import Any

from django.http import HttpRequest
from rest_framework.settings import api_settings
from rest_framework.throttling import SimpleRateThrottle

from soundsearch.query_files.senders import keyed_hash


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
    return request is None or _PerMinute(scope, per_minute).allow_request(request, None)  # type: ignore[arg-type]
