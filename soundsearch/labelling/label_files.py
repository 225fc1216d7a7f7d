"""Corrections as CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classifier.errors import DatasetError
from classifier.tables import Row, as_text, read_table
from soundsearch.labelling import effective_label
from soundsearch.labelling.corrections import (
    REJECTED,
    Conflict,
    Target,
    correct,
    heard_audio,
)
from soundsearch.labelling.moments import covers
from soundsearch.models import Correction, Entry, atomic, sound_key
from soundsearch.sources import get_source
from soundsearch.text.vocabulary import CLASSES

MAX_BYTES = 50_000_000
_BATCH = 500


class BadRows(ValueError):
    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class Change:
    line: int
    target: Target
    label: str
    revision: int
    """The correction in force when the preview was made."""
    title: str = ""
    previous: str = ""
    previous_author: str = ""
    is_in_force: bool = False


def export(corrections: QuerySet[Correction]) -> str:
    """The corrections in force, after the byte-order mark that Excel needs to read accents."""
    source, text = get_source(), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "title", "start", "end", "label", "author", "time"])
    in_force = corrections.filter(active=True).select_related("entry").order_by("entry", "start")
    rows = [(row.entry.sound_id, row) for row in in_force if row.entry]
    sounds = source.sounds().in_bulk({key for key, _row in rows})
    for key, row in rows:
        if sound := sounds.get(key):
            title, label = source.title(sound), row.label or REJECTED
            cells = [str(sound.pk), title, *_times(row), label, row.author]
            writer.writerow([*map(as_text, cells), row.made_at.isoformat(timespec="seconds")])
    return "\ufeff" + text.getvalue()


def _times(span: Correction | Target) -> list[str]:
    # Four decimals cannot be taken for a thousands separator.
    return ["" if time is None else f"{time:.4f}" for time in (span.start, span.end)]


def preview(data: bytes, entries: QuerySet[Entry]) -> tuple[list[Change], int]:
    """What importing the file would change, and how many of its rows are in force already."""
    if len(data) > MAX_BYTES:
        raise BadRows([_("The file is larger than %d MB.") % (MAX_BYTES // 10**6)])
    try:
        rows = read_table(data, required=["id", "label"])
    except DatasetError as error:
        raise BadRows([str(error)]) from error
    changes: dict[Target, Change] = {}
    ranges: dict[int, list[Change]] = defaultdict(list)
    problems = []
    for row, entry, title in _with_entries(rows, entries):
        try:
            change = _change(row, entry, title)
            earlier = changes.setdefault(change.target, change)
            if earlier.label != change.label:
                raise ValueError(_("Line %d gives it another label.") % earlier.line)
            if earlier is change and change.target.start is not None:
                _refuse_overlap(change, ranges[change.target.entry_id])
        except ValueError as error:
            problems.append(_problem(row.line, error))
    if problems:
        raise BadRows(problems)
    made = {change.line for group in ranges.values() for change in _to_make(group)}
    new = [c for c in changes.values() if not c.is_in_force or c.line in made]
    return new, len(changes) - len(new)


def apply(changes: Sequence[Change], user: Any) -> None:
    """All of them, or none if any label has changed since the preview."""
    audio = {pk: heard_audio(pk) for pk in {change.target.entry_id for change in changes}}
    with atomic():
        for change in changes:
            effective_label.lock([change.target.entry_id])
            with _naming_its_line(change):
                change.target.expect(change.revision)
        for change in sorted(changes, key=_length, reverse=True):
            with _naming_its_line(change):
                correct(
                    change.target, change.label, user, None, audio=audio[change.target.entry_id]
                )


@contextmanager
def _naming_its_line(change: Change) -> Iterator[None]:
    try:
        yield
    except (Conflict, ValueError) as error:
        raise BadRows([_problem(change.line, error)]) from error


def _problem(line: int, error: Exception) -> str:
    return _("Line %(line)d: %(problem)s") % {"line": line, "problem": error}


def _length(change: Change) -> float:
    return (change.target.end or 0) - (change.target.start or 0)


def _to_make(ranges: Sequence[Change]) -> list[Change]:
    """A new range replaces the corrections that it covers, so the file's own are made again."""
    made: list[Change] = []
    for change in sorted(ranges, key=_length, reverse=True):
        if not change.is_in_force or any(covers(other.target, change.target) for other in made):
            made.append(change)
    return made


def _refuse_overlap(change: Change, earlier: list[Change]) -> None:
    """A range may lie inside another. Two that are much the same would replace each other."""
    for other in earlier:
        is_alike = covers(change.target, other.target) and covers(other.target, change.target)
        if is_alike and not (change.is_in_force and other.is_in_force):
            raise ValueError(_("Line %d has nearly the same time range.") % other.line)
    earlier.append(change)


def _with_entries(
    rows: Sequence[Row], entries: QuerySet[Entry]
) -> Iterator[tuple[Row, Entry | None, str]]:
    source = get_source()
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        keys = [sound_key(re.sub(r"^'|(?<=\d)[.,]00?$", "", row["id"])) for row in batch]
        found = {entry.sound_id: entry for entry in entries.filter(sound__in=keys)}
        sounds = source.sounds().in_bulk(found)
        for row, key in zip(batch, keys, strict=True):
            yield (row, found[key], source.title(sounds[key])) if key in sounds else (row, None, "")


def _change(row: Row, entry: Entry | None, title: str) -> Change:
    if entry is None:
        raise ValueError(_("No sound has the id “%s”.") % row["id"])
    target = Target(entry.pk)
    if row["start"] or row["end"]:
        target = Target(entry.pk, *(_seconds(row[name], entry) for name in ("start", "end")))
    titles = {str(sound_class.title).casefold(): name for name, sound_class in CLASSES.items()}
    label = row["label"].casefold()
    label = label if label in CLASSES else titles.get(label, label)
    target.check(label)
    target.check_within(entry)
    if in_force := target.in_force() if entry.revision or target.start is not None else []:
        old = max(in_force, key=lambda correction: _times(correction) == _times(target))
        previous = old.label or REJECTED
        same = (_times(old), previous) == (_times(target), label)
        return Change(row.line, target, label, in_force[0].pk, title, previous, old.author, same)
    previous = entry.label if target.start is None else target.label()
    return Change(row.line, target, label, 0, title, previous)


def _seconds(text: str, entry: Entry) -> float:
    if not re.fullmatch(r"\d+([.,]\d+)?([eE][+-]?\d+)?", text):
        raise ValueError(_("“%s” is not a time in seconds, such as 192.5.") % text)
    seconds = float(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d?,\d{3}", text) and seconds * 1000 <= (entry.duration or 0):
        raise ValueError(_("“%s” could be thousands or a fraction. Use a decimal point.") % text)
    return seconds
