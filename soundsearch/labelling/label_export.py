"""Write labels as CSV, with a stamp on each row that says what it was when it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Max, QuerySet

from classifier.categories.tree import SEPARATOR
from classifier.tables import as_csv
from classifier.taxonomy import LABELS
from soundsearch.labelling.categories import corrections_in_force, names_in_use
from soundsearch.labelling.category_cells import CategoryStamp
from soundsearch.labelling.corrections import ANSWERS, REJECTED
from soundsearch.models import Correction, Entry, Moment
from soundsearch.sources import get_source
from soundsearch.sources.audio_files import short_hash

_COLUMNS = (
    "id",
    "title",
    "start",
    "end",
    "label",
    "author",
    "time",
    "class",
    "probability",
    "stamp",
    "category",
    "category_stamp",
)
_CODES = (*LABELS, REJECTED, *ANSWERS)
_BATCH = 500
# The stamps of format 2 have no subject.
_STAMP = re.compile(r"r(\d{1,18})_(\d\d?)_(\w{0,8}?)_(\d+p\d+|)_(\d+p\d+|)(?:_(s\w{8}))?", re.ASCII)


@dataclass(frozen=True)
class Stamp:
    revision: int
    """The correction that the row showed, or 0 for the model's label."""
    label: str
    audio: str
    times: tuple[str, ...]
    subject: str = ""
    """A hash of the row's id and class, which shows a copy that was made for another."""

    def __str__(self) -> str:
        """Nothing in it looks like a label, a number or a date to a spreadsheet or its user."""
        times = (time.replace(".", "p") for time in self.times)
        code = str(_CODES.index(self.label))
        return "_".join([f"r{self.revision}", code, self.audio, *times, self.subject])

    @classmethod
    def parse(cls, text: str) -> "Stamp | None":
        if (parts := _STAMP.fullmatch(text)) is None or int(parts[2]) >= len(_CODES):
            return None
        times = tuple(time.replace("p", ".") for time in parts.group(4, 5))
        return cls(int(parts[1]), _CODES[int(parts[2])], parts[3], times, parts[6] or "")


class _Line(NamedTuple):
    entry: Entry
    times: tuple[str, ...]
    cells: list[str]
    """From `label` to `stamp`."""
    category: str = ""
    category_revision: int = 0


def subject_of(key: Any, class_name: str = "") -> str:
    return "s" + short_hash(str(key), "".join(filter(str.isalnum, class_name.casefold())))[:8]


def times_of(span: Any) -> tuple[str, ...]:
    # Four decimals cannot be taken for a thousands separator.
    return tuple("" if time is None else f"{time:.4f}" for time in (span.start, span.end))


def export(entries: QuerySet[Entry], *, with_predictions: bool = False) -> Iterator[str]:
    """The file in pieces. It starts with the byte-order mark that Excel needs to read accents."""
    yield "\ufeff" + as_csv([_COLUMNS])
    if not with_predictions:
        entries = entries.filter(pk__in=Correction.objects.filter(active=True).values("entry"))
    source, last = get_source(), 0
    # Prefetching the tags would take most of the time, and a plain title needs none.
    host = source.sounds()
    host = host if source.overrides("sounds", "title") else host.prefetch_related(None)
    newest = Correction.objects.aggregate(last=Max("pk"))["last"] or 0
    while batch := entries.filter(pk__gt=last).order_by("pk")[:_BATCH]:
        by_id = {entry.pk: entry for entry in batch}
        sounds, last = host.in_bulk([entry.sound_id for entry in batch]), max(by_id)
        lines = [*_corrections(by_id), *(_predictions(by_id) if with_predictions else ())]
        yield as_csv(
            [str(sound.pk), source.title(sound), *_cells(line, newest)]
            for line in sorted(lines, key=lambda line: (line.entry.pk, float(line.times[0] or -1)))
            if (sound := sounds.get(line.entry.sound_id))
        )


def _cells(line: _Line, newest: int) -> list[str]:
    stamp = CategoryStamp.of(line.entry, line.times, line.category, line.category_revision, newest)
    # Unlike the separator, the sign `>` is on every keyboard and in every encoding.
    return [*line.times, *line.cells, line.category.replace(SEPARATOR, " > "), str(stamp)]


def _corrections(entries: dict[int, Entry]) -> Iterator[_Line]:
    """That of a category has a row of its own, with its own author and no label."""
    in_force = Correction.objects.filter(entry__in=list(entries), active=True)
    names = names_in_use()
    for each in in_force.select_related("site_class").order_by("is_category", "pk"):
        label, entry, times = each.label or REJECTED, entries[each.entry_id or 0], times_of(each)
        name = str(each.site_class or "")
        about = [each.author, each.made_at.isoformat(timespec="seconds"), name, ""]
        if each.is_category:
            yield _Line(entry, times, ["", *about, ""], names.cell_of(each) or REJECTED, each.pk)
        else:
            subject = subject_of(entry.sound_id, name)
            stamp = Stamp(each.pk, label, entry.audio_digest[:8], times, subject)
            yield _Line(entry, times, [label, *about, str(stamp)])


def _predictions(entries: dict[int, Entry]) -> Iterator[_Line]:
    moments = Moment.objects.filter(entry__in=list(entries), within=None).defer("peaks")
    found: list[tuple[Entry, Entry | Moment, tuple[str, ...]]]
    found = [(entry, entry, ("", "")) for entry in entries.values()]
    found += [(entries[moment.entry_id], moment, times_of(moment)) for moment in moments]
    corrected = {
        (c.entry_id, times_of(c)) for c in corrections_in_force().filter(entry__in=list(entries))
    }
    for entry, row, times in (each for each in found if each[1].label):
        category = "" if (entry.pk, times) in corrected else row.category or ""
        if not row.revision:
            stamp = Stamp(0, row.label, entry.audio_digest[:8], times, subject_of(entry.sound_id))
            cells = [row.label, "", "", "", f"{row.probability:.3f}", str(stamp)]
            yield _Line(entry, times, cells, category)
        elif category:
            yield _Line(entry, times, [""] * 6, category)
