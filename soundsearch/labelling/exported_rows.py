"""Tell from its stamp whether a row of an export was edited, and what has happened since."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from classifier.tables import Row
from soundsearch.labelling.corrections import REJECTED, Target
from soundsearch.labelling.label_export import Stamp, subject_of, times_of
from soundsearch.models import Correction, Entry

_DECISIONS = ("relabel", "confirm", "reject", "answer")


class Outdated(Exception):
    """The row cannot be applied without undoing something newer. The message says what."""


@dataclass(frozen=True)
class Exported:
    stamp: Stamp
    correction: Correction | None
    """The one that the row showed. None for the model's label, and if this site never had it."""
    is_edited: bool
    is_moved: bool

    @classmethod
    def of(cls, row: Row, key: Any, label: str, site_class: int | None) -> "Exported | None":
        """None for a row that somebody added, or copied for another sound or class.

        `site_class` is the one that has the row's class name today.
        """
        times = times_in(row)
        if (stamp := Stamp.parse(row["stamp"])) is None:
            # Exports of format 1 have no stamp, but each row has the time of its correction.
            is_old = row["time"] and not row["category_stamp"]
            own = _decisions(key, site_class=site_class) if is_old else []
            made = [each for each in own if _is_shown(each, row, times)]
            made.sort(key=lambda c: (times_of(c) == times, (c.label or REJECTED) == label))
            if not (shown := made[-1] if made else None):
                return None
            stamp = Stamp(shown.pk, shown.label or REJECTED, "", times_of(shown))
        elif key is not None and stamp.subject not in ("", subject_of(key, row["class"])):
            return None
        else:
            own = _decisions(key, pk=stamp.revision) if stamp.revision else []
            shown = next((each for each in own if (each.label or REJECTED) == stamp.label), None)
            # A stamp of format 2 has no subject. A name that no class has may be a former one.
            is_known = site_class or not row["class"]
            if shown and not stamp.subject and is_known and shown.site_class_id != site_class:
                return None
        is_moved = all(stamp.times) and all(times) and times != stamp.times
        return cls(stamp, shown, label != stamp.label or times != stamp.times, is_moved)

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether it shows a correction that this site never had, as after a new installation."""
        return bool(self.stamp.revision) and self.correction is None

    def former(self, target: Target) -> Target:
        """What the row was about when it was exported."""
        if not self.is_moved:
            return target
        start, end = map(float, self.stamp.times)
        return replace(target, start=start, end=end)

    def check_current(self, entry: Entry, target: Target) -> None:
        """Raises `Outdated` unless the label and the audio are as the row showed them."""
        shown, former = self.correction, self.former(target)
        if shown.suspended if shown else self.stamp.audio not in ("", entry.audio_digest[:8]):
            raise Outdated(_("Its audio has been replaced since the export."))
        if newer := next((each for each in former.in_force() if each != shown), None):
            message = _("%(author)s has set it to “%(label)s” since the export.")
            raise Outdated(message % {"author": _name(newer), "label": newer.label or REJECTED})
        # A row from elsewhere that was imported once, and then undone, has a history too.
        is_undone = not shown.active if shown else self.is_from_elsewhere
        if is_undone and (undo := former.history().filter(action="undo").first()):
            raise Outdated(_("%s has undone it since the export.") % _name(undo))


def _decisions(key: Any, **filters: Any) -> list[Correction]:
    """Those about a sound, even a deleted one. One query with `OR` could use no index."""
    found = Correction.objects.filter(action__in=_DECISIONS, is_category=False, **filters)
    if key is None:
        return []
    return [*found.filter(entry__sound=key), *found.filter(deleted_sound=str(key))]


def times_in(row: Row) -> tuple[str, str]:
    return _as_exported(row["start"]), _as_exported(row["end"])


def _as_exported(time: str) -> str:
    with suppress(ValueError):
        return f"{float(time.replace(',', '.')):.4f}"
    return time


def _is_shown(correction: Correction, row: Row, times: tuple[str, str]) -> bool:
    if correction.made_at.isoformat(timespec="seconds") != row["time"]:
        return False
    if correction.start is None or correction.end is None:
        return not any(times) and bool(correction.site_class_id) == bool(row["class"])
    with suppress(ValueError):
        return correction.start < float(times[1]) and correction.end > float(times[0])
    return False


def _name(change: Correction) -> str:
    return change.author or _("Someone")
