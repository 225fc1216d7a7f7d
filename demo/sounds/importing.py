"""Fill the site from a folder of recordings, or from the synthesiser. Neither gives labels."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.core.files.base import ContentFile, File
from django.db import transaction
from tqdm import tqdm

from classifier.training.dataset import MANIFEST, audio_files, read_manifest
from demo import synthesis
from demo.sounds.models import Sound, tags_named

_TAKES = 3


@dataclass(frozen=True)
class Import:
    origin: str
    title: str
    tags: list[str]
    open: Callable[[], "File[bytes]"]
    details: dict[str, str]
    """More columns of the sound."""


def recordings(folder: Path) -> Iterator[Import]:
    """Never reads a manifest's labels or a subfolder's name: the classifier has to listen."""
    listed = (folder / MANIFEST).is_file()
    found = read_manifest(folder) if listed else [(path, None) for path in audio_files(folder)]
    for path, row in found:
        cells = row.cells if row else {}
        name_words = re.findall(r"[^\W\d_]{3,}", path.stem.lower())
        yield Import(
            str(path.resolve()),
            cells.get("title") or path.stem.replace("_", " "),
            cells.get("tags", "").split(";") if listed else name_words,
            partial(_open_recording, path),
            {
                **{name: cells.get(name, "") for name in ("description", "author", "licence")},
                "pack": cells.get("pack") or cells.get("group", ""),
                "credit": cells.get("origin") or cells.get("source_url", ""),
            },
        )


def synthetic_sounds() -> Iterator[Import]:
    for name, model in synthesis.MODELS.items():
        for take in range(1, _TAKES + 1):
            yield Import(
                f"synthetic:{name}:{take}",
                f"{model.title} {take} (synthetic)",
                ["synthetic", *model.tags.split()],
                partial(_open_synthetic, name, take),
                {
                    "author": "demo",
                    "licence": "CC0-1.0",
                    "pack": model.title,
                    "credit": "Synthesised from a physical model",
                },
            )


def load(imports: list[Import]) -> tuple[int, list[str]]:
    """Add what is not there yet. Returns how many that was, and what could not be read."""
    known = set(Sound.objects.values_list("imported_from", flat=True))
    new = {item.origin: item for item in imports if item.origin not in known}
    problems = []
    for item in tqdm(new.values(), "Importing", disable=None, leave=False):
        sound = Sound(title=item.title, imported_from=item.origin, **item.details)
        try:
            with item.open() as file:
                sound.file.save(str(file.name), file, save=False)
        except OSError as error:
            problems.append(f"{item.origin}: {error.strerror}")
            continue
        # Without signals, as in a library that was there first. Uploads then overtake its backfill.
        with transaction.atomic():
            Sound.objects.bulk_create([sound])
            tagging = Sound.tags.through
            tagging.objects.bulk_create(tagging(sound=sound, tag=t) for t in tags_named(item.tags))
    return len(new) - len(problems), problems


def _open_recording(path: Path) -> "File[bytes]":
    return File(path.open("rb"), path.name)


def _open_synthetic(name: str, take: int) -> "File[bytes]":
    return ContentFile(synthesis.wav(synthesis.render(name, take)), f"{name}-{take}.wav")
