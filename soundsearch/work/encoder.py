"""Give a worker the encoder, and fetch it on first need without holding up the analysis."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from celery import current_task
from django.utils.translation import gettext_noop

import classifier
from classifier.encoder import sessions
from classifier.encoder.folders import Encoder, audio_graph, find_encoder
from classifier.encoder.space import space_of
from classifier.errors import EncoderError
from soundsearch.conf import options
from soundsearch.models import EncoderReport, atomic
from soundsearch.models.encoder import report
from soundsearch.work import publishing

DOWNLOADING = gettext_noop("A worker is downloading the encoder.")
_EAGER = gettext_noop(
    "Tasks run eagerly, and so never download the encoder. Run `python -m classifier fetch`."
)
FIRST_WAIT_SECONDS, RETRY_SECONDS = 20.0, 600.0
_LOOK_AGAIN_SECONDS = 15


@dataclass
class _Fetch:
    """It runs in a process of its own, which returns the memory that converting takes."""

    process: subprocess.Popen[str]
    started: float
    problem: str = ""

    @classmethod
    def start(cls, name: str) -> "_Fetch":
        path = [str(Path(classifier.__file__).parents[1]), *sys.path]
        process = subprocess.Popen(
            [sys.executable, "-m", "classifier", "fetch", f"--encoder={name}", "--json"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(path)},
        )
        return cls(process, time.monotonic())

    def outcome(self) -> str:
        """Why the encoder may still be missing."""
        if not self.problem:
            patience = max(self.started + FIRST_WAIT_SECONDS - time.monotonic(), 0.01)
            with suppress(subprocess.TimeoutExpired):
                *_, last = "", *self.process.communicate(timeout=patience)[0].splitlines()
                self.problem = last.removeprefix("error: ") or "The download was stopped."
        return self.problem or DOWNLOADING


_fetches: dict[str, _Fetch] = {}


def worker_encoder() -> Encoder | None:
    """None if the site wants none, or if it is not here yet. The status then says why."""
    if (name := options().ENCODER) is None:
        return None
    problem = "" if find_encoder(name) else _fetch(str(name))
    encoder = find_encoder(name)
    try:
        if encoder and sessions.load(encoder, audio_graph(2)):
            problem = ""
    except EncoderError as error:
        encoder, problem = None, str(error)
    _report(str(name), encoder, problem)
    return encoder


def _fetch(name: str) -> str:
    # An eager task runs inside a web request.
    if not current_task or current_task.request.is_eager:
        return _EAGER
    last = _fetches.get(name)
    has_failed_long_ago = last and last.problem and time.monotonic() > last.started + RETRY_SECONDS
    # After a fetch that succeeded, the encoder can only be missing if it was damaged or removed.
    if last is None or has_failed_long_ago or last.process.poll() == 0:
        _fetches[name] = _Fetch.start(name)
    return _fetches[name].outcome()


def _report(name: str, encoder: Encoder | None, problem: str) -> None:
    before = report()
    facts = {"key": encoder.key, "space": space_of(encoder).id} if encoder else {}
    facts["problem"] = problem
    if before and all(getattr(before, field) == value for field, value in facts.items()):
        return
    with atomic():
        EncoderReport.objects.update_or_create(facts, name=name)
    if problem == DOWNLOADING or (encoder and before):
        look_again()


def look_again() -> None:
    publishing.send("soundsearch.embed_missing", [()], countdown=_LOOK_AGAIN_SECONDS)
