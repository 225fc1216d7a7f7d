"""Find the clips of a dataset: a folder with a `manifest.csv`, or with one subfolder a label."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from classifier.errors import DatasetError
from classifier.tables import Row, read_table
from classifier.taxonomy import ENVIRONMENTAL, LABELS, OTHER

MANIFEST = "manifest.csv"
_RARE_CLIPS, _RARE_SHARE, _NEARLY_ALIKE = 3, 0.5, 0.75
# Audio is told by its content. These are only the files that commonly lie beside it.
_NOT_AUDIO = {".csv", ".tsv", ".txt", ".md", ".json", ".xml", ".pdf", ".png", ".jpg", ".jpeg"}
_NOT_AUDIO |= {".gz", ".zip", ".npz", ".db", ".ini", ".asd", ".reapeaks", ".html", ".xlsx"}


@dataclass(frozen=True)
class Clip:
    path: Path
    label: str
    group: str
    """Clips of one recording, pack or author, which must never be split across folds."""
    fold: str = ""
    details: dict[str, str] = field(default_factory=dict, compare=False)


def audio_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise DatasetError(f"{folder} is not a folder.")
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        inner = {name: os.path.realpath(Path(parent, name)) for name in folders}
        folders[:] = sorted(n for n, real in inner.items() if n[0] != "." and real not in visited)
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(
        path for path in found if path.is_file() and path.suffix.lower() not in _NOT_AUDIO
    )


def read_manifest(folder: Path, required: Sequence[str] = ()) -> list[tuple[Path, Row]]:
    """Each row of the folder's manifest, with the file that it names."""
    manifest, required = folder / MANIFEST, ("path", *required)
    try:
        rows = read_table(manifest.read_bytes(), required=required)
    except DatasetError as error:
        raise DatasetError(f"{manifest}: {error}") from error
    for row in rows:
        if missing := [column for column in required if not row[column]]:
            raise DatasetError(f"{manifest}: line {row.line} has no {missing[0]}.")
    return [(folder / row["path"].replace("\\", "/"), row) for row in rows]


def read_dataset(folder: Path) -> list[Clip]:
    if (folder / MANIFEST).is_file():
        rows = read_manifest(folder, ["label"])
        clips = [
            Clip(path, _label(row["label"]), row["group"] or row["path"], _fold(row), row.cells)
            for path, row in rows
        ]
        _refuse_typos(clips, [f"{folder / MANIFEST}: line {row.line}" for _, row in rows])
        if missing := [clip.path for clip in clips if not clip.path.is_file()]:
            raise DatasetError(
                f"{len(missing)} of the files in {folder / MANIFEST} do not exist, "
                f"such as {missing[0]}."
            )
    else:
        places = [path.relative_to(folder) for path in audio_files(folder)]
        clips = [
            Clip(folder / place, _label(place.parts[0]), place.as_posix())
            for place in places
            if len(place.parts) > 1
        ]
        _refuse_typos(clips, [str(clip.path) for clip in clips])
    if len({clip.label for clip in clips}) < 2:
        raise DatasetError(
            f"{folder} has fewer than two labels. It needs one subfolder for each label, "
            f"or a {MANIFEST} with the columns path and label."
        )
    return clips


def _refuse_typos(clips: Sequence[Clip], places: Sequence[str]) -> None:
    """Any new label is a new class, so one that is nearly another is taken for a mistake."""
    counts = Counter(clip.label for clip in clips)
    for label, count in counts.items():
        if label in LABELS:
            continue
        commoner = (name for name in counts if counts[name] >= count and name != label)
        rivals = {_letters(name): name for name in (*commoner, *LABELS)}
        is_rare = count <= _RARE_SHARE * max(counts.values()) and count <= _RARE_CLIPS
        cutoff = _NEARLY_ALIKE if is_rare else 1
        for letters in get_close_matches(_letters(label), rivals, 1, cutoff):
            place = places[[clip.label for clip in clips].index(label)]
            raise DatasetError(
                f"{place} has the label {label!r}, which looks like a misspelling of "
                f"{rivals[letters]!r}. Correct it, or give a new class a more distinct name."
            )


def _letters(label: str) -> str:
    """Without punctuation, except what names a note, as in `c#`."""
    return "".join(letter for letter in label if letter.isalnum() or letter in "#+")


def _label(name: str) -> str:
    """A label of `environmental` names no event, which is what `other` is for."""
    return OTHER if name.casefold() == ENVIRONMENTAL else name.casefold()


def _fold(row: Row) -> str:
    """A whole number, however a spreadsheet wrote it, or nothing."""
    with suppress(ValueError):
        if not row["fold"] or float(row["fold"]).is_integer():
            return row["fold"] and str(int(float(row["fold"])))
    raise DatasetError(
        f"{MANIFEST}: line {row.line} has the fold {row['fold']!r}. Use a whole number."
    )
