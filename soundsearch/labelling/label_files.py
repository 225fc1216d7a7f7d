"""Import labels from CSV, without undoing what has changed since the file was exported."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classifier.errors import DatasetError
from classifier.tables import Row, read_table
from soundsearch.labelling import bulk, effective_label
from soundsearch.labelling.corrections import (
    REJECTED,
    Conflict,
    Target,
    correct,
    heard_audio,
    is_done_already,
    undo,
)
from soundsearch.labelling.judged_audio import Audio
from soundsearch.labelling.label_export import Stamp, times_of
from soundsearch.labelling.moments import covers
from soundsearch.models import Correction, Entry, Moment, SiteClass, atomic, sound_key
from soundsearch.sources import get_source
from soundsearch.text import words
from soundsearch.text.vocabulary import CLASSES

MAX_BYTES = 50_000_000
_BATCH = 500
_NOT_DECISIONS = (Correction.Action.UNDO, Correction.Action.REPLACED, Correction.Action.RESTORED)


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
    moved_from: Target | None = None
    """The moment whose times the row has changed."""
    class_name: str = ""
    """The site's own class, if the label is an answer about one."""


class Preview(NamedTuple):
    changes: list[Change]
    unchanged: int
    conflicts: list[str]
    """Rows that are left out, because the label or the audio has changed since the export."""


class _Outdated(Exception):
    """With no message, the row was not edited, and nobody need be told."""


def preview(data: bytes, entries: QuerySet[Entry]) -> Preview:
    """What importing the file would change. Raises `BadRows` with every row that is wrong."""
    if len(data) > MAX_BYTES:
        raise BadRows([_("The file is larger than %d MB.") % (MAX_BYTES // 10**6)])
    try:
        rows = read_table(data, required=["id", "label"], lenient=True)
    except DatasetError as error:
        raise BadRows([str(error)]) from error
    changes: dict[Target, Change] = {}
    ranges: dict[int, list[Change]] = defaultdict(list)
    problems, conflicts, outdated = [], [], 0
    names = dict(SiteClass.objects.values_list("pk", "name"))
    classes = {words.name_stems(name): pk for pk, name in names.items()}
    for row, entry, title in _with_entries(rows, entries):
        try:
            change = _change(row, entry, title, classes)
            if pk := change.target.site_class_id:
                change = replace(change, class_name=names[pk])
            earlier = changes.setdefault(change.target, change)
            if earlier.label != change.label:
                raise ValueError(_("Line %d gives it another label.") % earlier.line)
            if earlier is change and change.target.start is not None:
                _refuse_overlap(change, ranges[change.target.entry_id])
        except _Outdated as reason:
            conflicts += [on_line(row.line, f"{title}: {reason}")] if reason.args else []
            outdated += not reason.args
        except ValueError as error:
            problems.append(on_line(row.line, error))
    if problems:
        raise BadRows(problems)
    made = {change.line for group in ranges.values() for change in _to_make(group)}
    new = [c for c in changes.values() if not c.is_in_force or c.line in made]
    return Preview(new, len(changes) - len(new) + outdated, conflicts)


def apply(changes: Sequence[Change], user: Any) -> None:
    """All of them, or none if any label has changed since the preview."""
    if all(is_done_already(change.target, change.label, user) for change in changes):
        return
    entry_ids = {change.target.entry_id for change in changes}
    unchanged = bulk.unchanged_audio(entry_ids)
    audio = unchanged | {pk: heard_audio(pk) for pk in entry_ids - unchanged.keys()}
    whole = {c.target: c for c in changes if c.target == Target(c.target.entry_id)}
    decisions = {t.entry_id: bulk.Decision(c.label, c.revision) for t, c in whole.items()}
    with atomic():
        done = set(map(Target, bulk.correct_plain(decisions, unchanged, user)))
        changes = [change for change in changes if change.target not in done]
        for change in changes:
            effective_label.lock([change.target.entry_id])
            with _naming_its_line(change):
                change.target.expect(change.revision)
        for change in sorted(changes, key=_length, reverse=True):
            with _naming_its_line(change):
                if change.moved_from:
                    _vacate(change.moved_from, change.target, user, audio[change.target.entry_id])
                correct(
                    change.target, change.label, user, None, audio=audio[change.target.entry_id]
                )


def _vacate(old: Target, new: Target, user: Any, audio: Audio) -> None:
    """Remove the moment that was at the old times, unless the new one takes its place anyway."""
    if covers(new, old):
        return
    old = replace(old, spares_inner=True)
    for correction in old.in_force():
        undo(correction, user)
    predicted = Moment.objects.filter(entry=old.entry_id, revision=0, within=None).exclude(label="")
    if any(times_of(moment) == times_of(old) for moment in predicted.defer("peaks")):
        correct(old, REJECTED, user, None, audio=audio)


@contextmanager
def _naming_its_line(change: Change) -> Iterator[None]:
    try:
        yield
    except (Conflict, ValueError) as error:
        raise BadRows([on_line(change.line, error)]) from error


def on_line(line: int, error: object) -> str:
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


def _change(row: Row, entry: Entry | None, title: str, classes: dict[Any, int]) -> Change:
    if row.problem:
        raise ValueError(row.problem)
    if entry is None:
        raise ValueError(_("No sound has the id “%s”.") % row["id"])
    if row["class"] and words.name_stems(row["class"]) not in classes:
        raise ValueError(_("There is no class “%s”.") % row["class"])
    target = Target(entry.pk, site_class_id=classes.get(words.name_stems(row["class"])))
    if row["start"] or row["end"]:
        start, end = (_seconds(row[name], entry) for name in ("start", "end"))
        target = replace(target, start=start, end=end)
    titles = {str(sound_class.title).casefold(): name for name, sound_class in CLASSES.items()}
    label = row["label"].casefold()
    label = label if label in CLASSES else titles.get(label, label)
    target.check(label)
    has_history = entry.revision or target.start is not None or target.site_class_id
    in_force = target.in_force() if has_history else []
    old = max(in_force, key=lambda each: times_of(each) == times_of(target), default=None)
    if old and (times_of(old), old.label or REJECTED) == (times_of(target), label):
        return Change(row.line, target, label, in_force[0].pk, title, label, old.author, True)
    moved_from = _check_against_export(row, entry, target, label)
    target.check_within(entry)
    previous = (old.label or REJECTED) if old else target.label() if has_history else entry.label
    revision, author = (in_force[0].pk, old.author) if old else (0, "")
    return Change(row.line, target, label, revision, title, previous, author, moved_from=moved_from)


def _check_against_export(row: Row, entry: Entry, target: Target, label: str) -> Target | None:
    """Raises `_Outdated`. Returns where the moment was, if the row has moved it."""
    if (stamp := Stamp.parse(row["stamp"]) or _stamp_by_time(row, target)) is None:
        return None
    is_moved = all(stamp.times) and stamp.times != times_of(target) and target.start is not None
    was = Target(entry.pk, *map(float, stamp.times)) if is_moved else target  # type: ignore[arg-type]
    is_edited = is_moved or label != stamp.label
    if not (is_edited or stamp.revision):
        raise _Outdated
    shown = was.history().filter(pk=stamp.revision).first()
    if shown.suspended if shown else stamp.audio not in ("", entry.audio_digest[:8]):
        raise _Outdated(_("Its audio has been replaced since the export."))
    in_force = replace(was, spares_inner=was.start is not None).in_force()
    if newer := next((each for each in in_force if each.pk != stamp.revision), None):
        message = _("%(author)s has set it to “%(label)s” since the export.")
        facts = {"author": newer.author or _("Someone"), "label": newer.label or REJECTED}
        raise _Outdated(*[message % facts] * is_edited)
    return was if is_moved else None


def _stamp_by_time(row: Row, target: Target) -> Stamp | None:
    """Exports of format 1 have no stamp, but each row has the time of its correction."""
    for each in target.history().exclude(action__in=_NOT_DECISIONS) if row["time"] else ():
        if each.made_at.isoformat(timespec="seconds") == row["time"]:
            return Stamp(each.pk, each.label or REJECTED, "", times_of(each))
    return None


def _seconds(text: str, entry: Entry) -> float:
    if not re.fullmatch(r"\d+([.,]\d+)?([eE][+-]?\d+)?", text):
        raise ValueError(_("“%s” is not a time in seconds, such as 192.5.") % text)
    seconds = float(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d?,\d{3}", text) and seconds * 1000 <= (entry.duration or 0):
        raise ValueError(_("“%s” could be thousands or a fraction. Use a decimal point.") % text)
    return seconds
