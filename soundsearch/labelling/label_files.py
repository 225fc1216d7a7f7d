"""Import labels from CSV, without undoing what has changed since the file was exported."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classifier.errors import DatasetError
from classifier.search import words
from classifier.tables import Row, from_text, read_table
from soundsearch.labelling import bulk, effective_label
from soundsearch.labelling.categories import Names, names_in_use, path_meant
from soundsearch.labelling.category_cells import CategoryStamp
from soundsearch.labelling.corrections import (
    REJECTED,
    Conflict,
    Target,
    correct,
    heard_audio,
    is_done_already,
    undo,
)
from soundsearch.labelling.exported_rows import Exported, Outdated, times_in
from soundsearch.labelling.judged_audio import Audio
from soundsearch.labelling.label_export import times_of
from soundsearch.labelling.moments import covers
from soundsearch.models import Entry, Moment, SiteClass, atomic, sound_key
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
    moved_from: Target | None = None
    """The moment whose times the row has changed."""
    class_name: str = ""
    """The site's own class, if the label is an answer about one."""


class Preview(NamedTuple):
    changes: list[Change]
    unchanged: int
    conflicts: list[str]
    """Rows that are left out, because the label or the audio has changed since the export."""


def preview(data: bytes, entries: QuerySet[Entry]) -> Preview:
    """What importing the file would change. Raises `BadRows` with every row that is wrong."""
    if len(data) > MAX_BYTES:
        raise BadRows([_("The file is larger than %d MB.") % (MAX_BYTES // 10**6)])
    try:
        rows = read_table(data, required=["id", ("label", "category")], lenient=True)
    except DatasetError as error:
        raise BadRows([str(error)]) from error
    changes: dict[Target, Change] = {}
    ranges: dict[tuple[int, bool], list[Change]] = defaultdict(list)
    problems, conflicts, unedited = [], [], 0
    names = dict(SiteClass.objects.values_list("pk", "name"))
    classes = {words.name_stems(name): pk for pk, name in names.items()}
    categories = names_in_use()
    for row, key, entry, title in _with_entries(rows, entries):
        named = classes.get(words.name_stems(row["class"]))
        has_category, asked = row["category"] and not row.problem, []
        if row["label"] or not has_category:
            asked.append(partial(_label_change, row, key, entry, title, named))
        if has_category:
            asked.append(partial(_category_change, row, key, entry, title, categories))
        for find_change in asked:
            try:
                if (change := find_change()) is None:
                    unedited += 1
                    continue
                if pk := change.target.site_class_id:
                    change = replace(change, class_name=names[pk])
                earlier = changes.setdefault(change.target, change)
                if earlier.label != change.label:
                    raise ValueError(_("Line %d gives it another label.") % earlier.line)
                if earlier is change and change.target.start is not None:
                    _refuse_overlap(
                        change, ranges[change.target.entry_id, change.target.is_category]
                    )
            except Outdated as error:
                conflicts.append(on_line(row.line, f"{title or row['id']}: {error}"))
            except ValueError as error:
                problems.append(on_line(row.line, error))
    if problems:
        raise BadRows(problems)
    new = [change for change in changes.values() if not change.is_in_force]
    return Preview(new, len(changes) - len(new) + unedited, conflicts)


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


def _refuse_overlap(change: Change, earlier: list[Change]) -> None:
    """A range may lie inside another. Two that are much the same would replace each other."""
    for other in earlier:
        is_alike = covers(change.target, other.target) and covers(other.target, change.target)
        if is_alike and not (change.is_in_force and other.is_in_force):
            raise ValueError(_("Line %d has nearly the same time range.") % other.line)
    earlier.append(change)


def _with_entries(
    rows: Sequence[Row], entries: QuerySet[Entry]
) -> Iterator[tuple[Row, Any, Entry | None, str]]:
    source = get_source()
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        keys = [sound_key(re.sub(r"^'|(?<=\d)[.,]00?$", "", row["id"])) for row in batch]
        found = {entry.sound_id: entry for entry in entries.filter(sound__in=keys)}
        sounds = source.sounds().in_bulk(found)
        for row, key in zip(batch, keys, strict=True):
            sound = sounds.get(key)
            yield (row, key, found[key], source.title(sound)) if sound else (row, key, None, "")


def _label(row: Row) -> str:
    """A class may be given by its title, in the moderator's language."""
    if (label := row["label"].casefold()) in CLASSES:
        return label
    return next((name for name, c in CLASSES.items() if str(c.title).casefold() == label), label)


def _label_change(
    row: Row, key: Any, entry: Entry | None, title: str, site_class: int | None
) -> Change | None:
    """None for a row of an export that nobody has edited."""
    if not (row["label"] or row.problem) and "category" in row.cells:
        return None
    exported = None if row.problem else Exported.of(row, key, _label(row), site_class)
    if exported is None or exported.is_edited:
        return _change(row, entry, title, site_class, exported)
    if not (entry and exported.is_from_elsewhere):
        return None
    try:
        return _change(row, entry, title, site_class, exported)
    except ValueError as error:  # The row was right when it was written.
        raise Outdated(str(error)) from error


def _category_change(
    row: Row, key: Any, entry: Entry | None, title: str, names: Names
) -> Change | None:
    stamp, cell = CategoryStamp.parse(row, key), from_text(row["category"])
    # A moderator's category goes with its row to other times. The model's is no decision.
    is_unedited = stamp and stamp.shows(cell) and (stamp.is_at(times_in(row)) or not stamp.revision)
    if stamp and is_unedited and not (entry and stamp.is_from_elsewhere(entry, names)):
        return None
    if entry is None and stamp:
        raise Outdated(_("The sound has been deleted or hidden since the export."))
    if entry is None:
        raise ValueError(_("No sound has the id “%s”.") % row["id"])
    target = replace(_span(row, entry), is_category=True)
    target.check(cell)
    target.check_within(entry)
    try:
        path = REJECTED if cell.casefold() == REJECTED else path_meant(cell, names.tree)
    except ValueError as error:
        if is_unedited:
            raise Outdated(str(error)) from error
        advice = _("If the column “category” is your own, rename it.") if not stamp else ""
        raise ValueError(f"{error} {advice}".strip()) from error
    old = next(iter(target.in_force()), None)
    is_in_force = old is not None and (names.cell_of(old) or REJECTED) == path
    if stamp and not is_in_force and (conflict := stamp.conflict(entry, target, names)):
        raise Outdated(conflict)
    revision, author = (old.pk, old.author) if old else (0, "")
    return Change(row.line, target, path, revision, title, target.label(), author, is_in_force)


def _change(
    row: Row, entry: Entry | None, title: str, site_class: int | None, exported: Exported | None
) -> Change:
    if row.problem:
        raise ValueError(row.problem)
    if entry is None and exported:
        raise Outdated(_("The sound has been deleted or hidden since the export."))
    if entry is None:
        raise ValueError(_("No sound has the id “%s”.") % row["id"])
    target, label = _target(row, entry, site_class, exported), _label(row)
    target.check(label)
    has_history = entry.revision or target.start is not None or target.site_class_id
    in_force = target.in_force() if has_history else []
    old = max(in_force, key=lambda each: times_of(each) == times_of(target), default=None)
    if old and (times_of(old), old.label or REJECTED) == (times_of(target), label):
        return Change(row.line, target, label, in_force[0].pk, title, label, old.author, True)
    if exported:
        exported.check_current(entry, target)
    # A label may have been typed into a row that had only a category.
    stamp = None if row["stamp"] else CategoryStamp.parse(row, entry.sound_id)
    if stamp and (conflict := stamp.conflict(entry, target, names_in_use())):
        raise Outdated(conflict)
    moved_from = exported.former(target) if exported and exported.is_moved else None
    target.check_within(entry)
    previous = (old.label or REJECTED) if old else target.label() if has_history else entry.label
    revision, author = (in_force[0].pk, old.author) if old else (0, "")
    return Change(row.line, target, label, revision, title, previous, author, moved_from=moved_from)


def _target(row: Row, entry: Entry, site_class: int | None, exported: Exported | None) -> Target:
    # The subject shows that the name was not edited, so the class may have been renamed since.
    if exported and exported.correction and exported.stamp.subject:
        site_class = exported.correction.site_class_id
    if row["class"] and site_class is None:
        raise ValueError(_("There is no class “%s”.") % row["class"])
    return replace(_span(row, entry), site_class_id=site_class)


def _span(row: Row, entry: Entry) -> Target:
    if not (row["start"] or row["end"]):
        return Target(entry.pk)
    start, end = (_seconds(row[name], entry) for name in ("start", "end"))
    # The corrections of much shorter moments inside it have rows of their own, or are newer.
    return Target(entry.pk, start, end, spares_inner=True)


def _seconds(text: str, entry: Entry) -> float:
    if not re.fullmatch(r"\d+([.,]\d+)?([eE][+-]?\d+)?", text):
        raise ValueError(_("“%s” is not a time in seconds, such as 192.5.") % text)
    seconds = float(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d?,\d{3}", text) and seconds * 1000 <= (entry.duration or 0):
        raise ValueError(_("“%s” could be thousands or a fraction. Use a decimal point.") % text)
    return seconds
