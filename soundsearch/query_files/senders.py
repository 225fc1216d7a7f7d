"""Who sent a file: a user, or else the holder of a cookie. Only keyed hashes are stored."""

import secrets
from datetime import timedelta

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.crypto import salted_hmac

_COOKIE = "soundsearch_sender"
LIFETIME = timedelta(minutes=30)


def ensure_sender(request: HttpRequest | None) -> str:
    """Gives a new visitor a cookie, which `remember_sender` then puts in the response."""
    if request and not sender(request):
        request.COOKIES[_COOKIE] = secrets.token_hex(16)
    return sender(request)


def remember_sender(request: HttpRequest, response: HttpResponseBase) -> None:
    if secret := request.COOKIES.get(_COOKIE):
        response.set_cookie(
            _COOKIE, secret, LIFETIME, secure=request.is_secure(), httponly=True, samesite="Lax"
        )


def sender(request: HttpRequest | None) -> str:
    user = getattr(request, "user", None)
    if user and user.is_authenticated:
        return keyed_hash(f"user {user.pk}")
    secret = request.COOKIES.get(_COOKIE) if request else None
    return keyed_hash(f"cookie {secret}") if secret else ""


def keyed_hash(value: object) -> str:
    return salted_hmac("soundsearch.examples", str(value), algorithm="sha256").hexdigest()
