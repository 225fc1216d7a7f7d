"""A library like a site's: clips, uploads, music and long recordings, under their real titles."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.management import call_command

from benchmarks import SOUNDS, TINY
from benchmarks.site import add_clips
from benchmarks.words import ALSO_RIGHT, WORDS
from classifier.training.dataset import Clip, read_manifest

HALVES = ("tuning", "held-out")
# CI keeps every sound of a few classes, so that its figures still mean something.
_TINY_CLASSES = ("cow", "crow", "chirping_birds", "footsteps", "frog", "rain", "thunderstorm")
_TINY_STEPS = {"uploads": 12, "music": 30, "ambient": 13, "long": 7}


@dataclass(frozen=True)
class Sound:
    pk: int
    folder: str
    clip: Clip

    @property
    def title(self) -> str:
        return self.clip.details["title"]

    @property
    def author(self) -> str:
        return self.clip.details["author"]

    @cached_property
    def tags(self) -> set[str]:
        return set(self.clip.details.get("tags", "").lower().split(";")) - {""}

    @cached_property
    def labels(self) -> set[str]:
        """Piczak's class for a clip of `esc50`. For any other sound, those that its text names."""
        if self.clip.label:
            return {self.clip.label}
        text = f"{self.title} {self.clip.details.get('subject', '')}".lower()
        words = self.tags | set(re.findall("[a-z]+", text))
        return {label for label, names in ALSO_RIGHT.items() if names & words}


def half_of(name: str) -> str:
    """Classes take turns in alphabetical order. Authors, tags and the rest go by a hash."""
    number = sorted(WORDS).index(name) if name in WORDS else zlib.crc32(name.encode())
    return HALVES[number % 2]


def read_library() -> dict[int, Sound]:
    found = []
    for folder in ("esc50", "uploads", "music", "ambient", "long"):
        rows = read_manifest(SOUNDS / folder)
        if TINY and folder == "esc50":
            rows = [(path, row) for path, row in rows if row["label"] in _TINY_CLASSES]
        elif TINY:
            rows = rows[:: _TINY_STEPS[folder]]
        found += [(folder, Clip(path, row["label"], "", details=row.cells)) for path, row in rows]
    return {pk: Sound(pk, *each) for pk, each in enumerate(found, 1)}


def add_library() -> dict[int, Sound]:
    sounds = read_library()
    add_clips([sound.clip for sound in sounds.values()], tags=True)
    call_command("soundsearch_index", verbosity=0)
    return sounds


@contextmanager
def configured(**options: Any) -> Iterator[None]:
    usual = settings.SOUNDSEARCH
    try:
        settings.SOUNDSEARCH = usual | options
        call_command("soundsearch_index", verbosity=0)
        yield
    finally:
        settings.SOUNDSEARCH = usual
        call_command("soundsearch_index", verbosity=0)


@contextmanager
def only_visible(keys: list[int]) -> Iterator[None]:
    from tests.hosts.freesound.models import Sound as Row

    try:
        Row.objects.exclude(pk__in=keys).update(moderation_state="PE")
        yield
    finally:
        Row.objects.update(moderation_state="OK")
