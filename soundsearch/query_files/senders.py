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
    return next(iter(identities(request)), "")


def identities(request: HttpRequest | None) -> list[str]:
    """The user first. The cookie still counts after its holder has logged in."""
    user, secret = getattr(request, "user", None), request.COOKIES.get(_COOKIE) if request else None
    names = [f"user {user.pk}"] if user and user.is_authenticated else []
    return list(map(keyed_hash, [*names, f"cookie {secret}"] if secret else names))


def keyed_hash(value: object) -> str:
    return salted_hmac("soundsearch.examples", str(value), algorithm="sha256").hexdigest()
