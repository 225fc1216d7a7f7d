import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

from classifier.encoder.fetching import fetch
from classifier.errors import DatasetError, EncoderError
from demo.secrets import stored_secret
from demo.sounds import importing
from demo.sounds.models import Sound

_MAX_WORKERS = 4


class Command(BaseCommand):
    help = "Serve the demo site on loopback, with a Celery worker that classifies its sounds."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", nargs="?", type=Path, help="recordings to import (default: synthetic sounds)"
        )
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, folder: Path | None, port: int, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            server = ThreadedWSGIServer(("127.0.0.1", port), WSGIRequestHandler)
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot use port {port} ({error}). Try --port.") from error
        with server, suppress(KeyboardInterrupt):
            call_command("migrate", verbosity=0)
            self._import(folder)
            self._fetch_encoder()
            login = _admin_login()
            try:
                call_command("soundsearch_index")
            except CommandError as error:  # The site works without its broker, as a real one must.
                self.stderr.write(str(error))
            server.set_app(StaticFilesHandler(get_wsgi_application()))
            with _worker() as worker:
                Thread(target=server.serve_forever, daemon=True).start()
                self.stdout.write(
                    f"\nSearch at http://127.0.0.1:{server.server_port}/soundsearch/\n"
                    f"To upload or moderate, log in as {login}\n"
                    "`python manage.py soundsearch_status` shows progress. Ctrl-C stops.\n"
                )
                self.stdout.flush()
                raise CommandError(f"The worker stopped with status {worker.wait()}.")

    def _fetch_encoder(self) -> None:
        """A worker would do this by itself, but could show no progress."""
        try:
            if name := settings.SOUNDSEARCH["ENCODER"]:
                fetch(str(name))
        except EncoderError as error:
            self.stderr.write(f"{error} The demo goes on with the light model.")

    def _import(self, folder: Path | None) -> None:
        if folder is None and Sound.objects.exists():
            return
        try:
            found = list(
                importing.recordings(folder.expanduser())
                if folder
                else importing.synthetic_sounds()
            )
        except DatasetError as error:
            raise CommandError(error) from error
        if not found:
            raise CommandError(f"{folder} holds no recordings.")
        added, problems = importing.load(found)
        for problem in problems:
            self.stderr.write(f"Left out {problem}")
        self.stdout.write(f"Imported {added} sounds.")


def _admin_login() -> str:
    password = stored_secret(settings.DEMO_DIR / "admin-password", 8)
    admin = User.objects.filter(username="admin").first()
    admin = admin or User.objects.create_superuser("admin", password=password)
    if admin.check_password(password):
        return f"admin with the password {password}"
    return "admin with the password that you chose"


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    concurrency = min(os.cpu_count() or 1, _MAX_WORKERS)
    command = "celery --quiet --app demo.celery worker --beat --without-mingle --without-gossip"
    worker = subprocess.Popen(
        [sys.executable, "-m", *command.split(), f"--concurrency={concurrency}"],
        cwd=Path(__file__).parents[4],
        env={**os.environ, "DEMO_DIR": str(settings.DEMO_DIR)},
    )
    try:
        yield worker
    finally:
        worker.terminate()
        try:
            worker.wait(10)
        except subprocess.TimeoutExpired:
            worker.send_signal(signal.SIGQUIT)
