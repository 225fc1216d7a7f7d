"""Files that visitors search by. They live briefly in the database, and never in media storage."""

import os
import time
from datetime import timedelta
from functools import partial
from typing import IO

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from soundsearch.conf import options
from soundsearch.models import QueryFile, State, after_commit, database
from soundsearch.query_files import throttles
from soundsearch.query_files.senders import LIFETIME, ensure_sender, identities
from soundsearch.sources.fields import as_keyword
from soundsearch.work import publishing

MAX_WAITING = 30
PURGE_EVERY_SECONDS = 10.0
_purged_at = -float("inf")

_PATIENCE = timedelta(seconds=15)
_TIME_LIMIT = timedelta(minutes=2)


class Refused(ValueError):
    """The file is past a limit. The message is fit to show to its sender."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def submit(file: IO[bytes], request: HttpRequest | None) -> QueryFile:
    """Hand a file to the workers. Pass the response to `remember_sender` afterwards."""
    purge()
    limits, files = options(), QueryFile.objects.using(database())
    if files.filter(state=State.PENDING).count() >= MAX_WAITING:
        raise Refused(_("Too many files are waiting for a worker. Please try again later."), 503)
    limit = round(limits.EXAMPLE_MAX_MEGABYTES * 1e6)
    audio = file.read(limit + 1)
    if len(audio) > limit:
        raise Refused(_("The file is larger than %g MB.") % limits.EXAMPLE_MAX_MEGABYTES, 413)
    if not throttles.allows(request, "examples", limits.EXAMPLES_PER_MINUTE):
        message = _("You can search by %d files a minute. Please wait a moment.")
        raise Refused(message % limits.EXAMPLES_PER_MINUTE, 429)
    name = as_keyword(os.path.basename(str(getattr(file, "name", None) or "")))[:200]
    query_file = files.create(sender=ensure_sender(request), audio=audio, name=name)
    after_commit(partial(_announce, query_file))
    return query_file


def find(token: object, request: HttpRequest | None) -> QueryFile | None:
    """None also for someone else's file and for an expired one, so that nothing tells which."""
    own = _unexpired().filter(sender__in=identities(request) if request else [""])
    try:
        return own.defer("audio").filter(pk=str(token)).first()
    except ValidationError:
        return None


def waiting() -> QuerySet[QueryFile]:
    return _unexpired().filter(state=State.PENDING, taken_at=None)


def progress(query_file: QueryFile) -> tuple[str, bool]:
    """Why a file has no vector, and whether it may yet get one."""
    if query_file.state != State.PENDING:
        return _(query_file.reason) % {"seconds": f"{options().EXAMPLE_MAX_SECONDS:g}"}, False
    if not (query_file.announced or query_file.taken_at):
        _announce(query_file)
    now = timezone.now()
    if query_file.taken_at and now - query_file.taken_at > _TIME_LIMIT:
        return _("The worker stopped on this file. It may be damaged."), False
    if not query_file.taken_at and (
        not query_file.announced or now - query_file.sent_at > _PATIENCE
    ):
        return _("No worker is answering, so the file cannot be analysed just now."), True
    return _("Listening to your file…"), True


def purge_now_and_then() -> None:
    """Searches call this, so that files are deleted even if no worker ever runs."""
    global _purged_at
    if time.monotonic() - _purged_at > PURGE_EVERY_SECONDS:
        _purged_at = time.monotonic()
        purge()


def purge() -> None:
    expired = QueryFile.objects.filter(sent_at__lt=timezone.now() - LIFETIME)
    if expired.exists():
        expired.delete()


def _announce(query_file: QueryFile) -> None:
    query_file.announced = publishing.send("soundsearch.analyse_examples", [()])
    QueryFile.objects.filter(pk=query_file.pk).update(announced=query_file.announced)


def _unexpired() -> QuerySet[QueryFile]:
    return QueryFile.objects.using(database()).filter(sent_at__gte=timezone.now() - LIFETIME)
