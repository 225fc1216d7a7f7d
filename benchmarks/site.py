"""A throwaway site to measure: the tests' host that is shaped like Freesound."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.http import HttpRequest
from django.test import RequestFactory
from tqdm import tqdm

from classifier.encoder.fetching import fetch
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.training.dataset import Clip
from tests.servers import PostgreSQL

SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
    "PRAGMA mmap_size=2000000000",
}


@contextmanager
def temporary_site(database: str = "sqlite", **options: Any) -> Iterator[Path]:
    """Sets Django up, so import the app's models only inside. Yields the media folder.

    `BENCHMARK_SITE` may name a folder that keeps a SQLite site from one run to the next, and
    `BENCHMARK_DATABASE` the URL of a spare PostgreSQL database that does.
    """
    with ExitStack() as stack:
        folder = os.environ.get("BENCHMARK_SITE") or stack.enter_context(
            tempfile.TemporaryDirectory()
        )
        url = f"sqlite:///{folder}/db.sqlite3"
        if database == "postgresql":
            url = os.environ.get("BENCHMARK_DATABASE") or stack.enter_context(PostgreSQL()).url
        os.environ.update(
            DJANGO_SETTINGS_MODULE="tests.hosts.freesound.settings",
            HOST_DATABASE_URL=url,
            HOST_MEDIA_ROOT=folder,
        )
        django.setup()
        if database == "sqlite":  # As docs/production.md advises.
            connection.settings_dict["OPTIONS"].update(SQLITE_OPTIONS)
        settings.SOUNDSEARCH |= {"VECTOR_CACHE": folder, "ENCODER": DEFAULT_ENCODER, **options}
        if settings.SOUNDSEARCH["ENCODER"]:
            fetch(DEFAULT_ENCODER)
        call_command("migrate", run_syncdb=True, verbosity=0)
        yield Path(folder)


def add_sound(title: str, file: Path | None = None, tags: Sequence[str] = (), **fields: Any) -> Any:
    """Through the host's own saves. It is analysed once a worker, or `analyse_all`, runs."""
    import soundsearch
    from tests.hosts.freesound import library
    from tests.hosts.freesound.models import Sound

    [sound] = Sound.objects.bulk_create(
        [Sound(original_filename=title, moderation_state="OK", **fields)]
    )
    if file:
        shutil.copy(file, sound.locations()["path"])
    library.set_tags(sound, [tag for tag in tags if tag])
    soundsearch.enqueue(sound)
    return sound


def add_clips(clips: Sequence[Clip], *, tags: bool = False) -> None:
    """Under their real titles, with the keys 1, 2, 3 and so on, and analysed."""
    from tests.hosts.freesound.models import Sound

    if Sound.objects.count() != len(clips):
        for number, clip in enumerate(clips, 1):
            own = clip.details.get("tags", "").split(";") if tags else []
            add_sound(
                clip.details["title"], clip.path, own, pk=number, username=clip.details["author"]
            )
    analyse_all()


def analyse_all() -> None:
    from soundsearch.models import Job
    from tests.hosts import app

    for pk in tqdm(list(Job.objects.values_list("pk", flat=True)), "Analysing", disable=None):
        app.tasks["soundsearch.analyse"].apply([pk], throw=True)


def moderators_request(*, sees_all: bool = True) -> HttpRequest:
    from django.contrib.auth.models import Permission, User

    name = "administrator" if sees_all else "moderator"
    user, _ = User.objects.update_or_create(
        {"is_staff": True, "is_superuser": sees_all}, username=name
    )
    user.user_permissions.add(Permission.objects.get(codename="relabel"))
    request = RequestFactory().get("/")
    request.user = user
    return request
