"""Files that visitors search by. They live briefly in the database, and never in media storage."""

import secrets
from contextlib import suppress
from datetime import timedelta
from functools import partial
from ipaddress import IPv6Address, IPv6Network
from typing import IO

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from rest_framework.settings import api_settings
from rest_framework.throttling import BaseThrottle

from soundsearch.conf import options
from soundsearch.models import Example, State, after_commit, database
from soundsearch.work import dispatch

LIFETIME = timedelta(minutes=30)
MAX_WAITING = 30
_COOKIE = "soundsearch_sender"
_PATIENCE = timedelta(seconds=15)
_TIME_LIMIT = timedelta(minutes=2)


class Refused(ValueError):
    """The file is past a limit. The message is fit to show to its sender."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def submit(file: IO[bytes], request: HttpRequest | None) -> Example:
    """Hand a file to the workers. Pass the response to `remember_sender` afterwards."""
    purge()
    limits, examples = options(), Example.objects.using(database())
    address = _digest(client_address(request)) if request else ""
    recent = examples.filter(address=address, sent_at__gt=timezone.now() - timedelta(minutes=1))
    if request and recent.count() >= limits.EXAMPLES_PER_MINUTE:
        message = _("You can search by %d files a minute. Please wait a moment.")
        raise Refused(message % limits.EXAMPLES_PER_MINUTE, 429)
    if examples.filter(state=State.PENDING).count() >= MAX_WAITING:
        raise Refused(_("Too many files are waiting for a worker. Please try again later."), 503)
    limit = round(limits.EXAMPLE_MAX_MEGABYTES * 1e6)
    audio = file.read(limit + 1)
    if len(audio) > limit:
        raise Refused(_("The file is larger than %g MB.") % limits.EXAMPLE_MAX_MEGABYTES, 413)
    if request and not _sender(request):
        request.COOKIES[_COOKIE] = secrets.token_hex(16)
    example = examples.create(sender=_sender(request), address=address, audio=audio)
    after_commit(partial(_announce, example))
    return example


def client_address(request: HttpRequest) -> str:
    """Anyone can send `X-Forwarded-For`, so it counts only where the host says it has proxies."""
    address = request.META.get("REMOTE_ADDR", "")
    if api_settings.NUM_PROXIES is not None:
        address = BaseThrottle().get_ident(request)  # type: ignore[arg-type]
    with suppress(ValueError):
        # One subscriber has a whole /64.
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(address)


def remember_sender(request: HttpRequest, response: HttpResponseBase) -> None:
    if secret := request.COOKIES.get(_COOKIE):
        response.set_cookie(
            _COOKIE, secret, LIFETIME, secure=request.is_secure(), httponly=True, samesite="Lax"
        )


def find(token: object, request: HttpRequest | None) -> Example | None:
    """Someone else's example, and an expired one, are as one that never was."""
    if request and not _sender(request):
        return None
    try:
        return _unexpired().defer("audio").filter(pk=str(token), sender=_sender(request)).first()
    except ValidationError:
        return None


def waiting() -> QuerySet[Example]:
    return _unexpired().filter(state=State.PENDING, taken_at=None)


def progress(example: Example) -> tuple[str, bool]:
    """Why an example has no vector, and whether it may yet get one."""
    if example.state != State.PENDING:
        return _(example.reason) % {"seconds": f"{options().EXAMPLE_MAX_SECONDS:g}"}, False
    if not (example.announced or example.taken_at):
        _announce(example)
    now = timezone.now()
    if example.taken_at and now - example.taken_at > _TIME_LIMIT:
        return _("The worker stopped on this file. It may be damaged."), False
    if not example.taken_at and (not example.announced or now - example.sent_at > _PATIENCE):
        return _("No worker is answering, so the file cannot be analysed just now."), True
    return _("Listening to your file…"), True


def purge() -> None:
    """Searches call this too, so that files expire even if no worker ever runs."""
    expired = Example.objects.filter(sent_at__lt=timezone.now() - LIFETIME)
    if expired.exists():
        expired.delete()


def _announce(example: Example) -> None:
    example.announced = dispatch.send("soundsearch.analyse_examples", [()])
    Example.objects.filter(pk=example.pk).update(announced=example.announced)


def _unexpired() -> QuerySet[Example]:
    return Example.objects.using(database()).filter(sent_at__gte=timezone.now() - LIFETIME)


def _sender(request: HttpRequest | None) -> str:
    user = getattr(request, "user", None)
    if user and user.is_authenticated:
        return _digest(f"user {user.pk}")
    secret = request.COOKIES.get(_COOKIE) if request else None
    return _digest(f"cookie {secret}") if secret else ""


def _digest(value: object) -> str:
    return salted_hmac("soundsearch.examples", str(value), algorithm="sha256").hexdigest()
