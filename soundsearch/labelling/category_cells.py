"""The columns `category` and `category_stamp` of a file of labels."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _

from classifier.tables import Row
from soundsearch.labelling.corrections import REJECTED, Target
from soundsearch.models import Correction, Entry
from soundsearch.sources.audio_files import short_hash

_STAMP = re.compile(r"c(\d{1,18})_(\w{0,8}?)_(\w{8})_(\w{8})", re.ASCII)


@dataclass(frozen=True)
class CategoryStamp:
    """What a row's category was when it was exported."""

    revision: int
    """The correction that gave it, or 0 for the model."""
    audio: str
    subject: str
    category: str
    """Hashes of the sound's key, which shows a row that was copied, and of the cell."""

    @classmethod
    def of(cls, entry: Entry, cell: str, revision: int = 0) -> "CategoryStamp":
        return cls(revision, entry.audio_digest[:8], _hashed(entry.sound_id), _hashed(cell))

    @classmethod
    def parse(cls, row: Row, key: object) -> "CategoryStamp | None":
        parts = _STAMP.fullmatch(row["category_stamp"])
        is_own = parts and parts[3] == _hashed(key)
        return cls(int(parts[1]), *parts.groups()[1:]) if parts and is_own else None

    def __str__(self) -> str:
        return f"c{self.revision}_{self.audio}_{self.subject}_{self.category}"

    def is_edited(self, row: Row) -> bool:
        return self.category != _hashed(row["category"])

    def is_from_elsewhere(self, entry: Entry) -> bool:
        """Whether it shows a correction that this site never had, as after a new installation."""
        own = Correction.objects.filter(pk=self.revision, entry=entry, is_category=True)
        is_known = any(_hashed(each.label or REJECTED) == self.category for each in own)
        return bool(self.revision) and not is_known

    def conflict(self, entry: Entry, target: Target) -> str | None:
        """What has happened since the export, if applying the row would undo that."""
        if self.audio not in ("", entry.audio_digest[:8]):
            return _("Its audio has been replaced since the export.")
        latest, in_force = target.history().first(), target.in_force()
        expected = 0 if self.is_from_elsewhere(entry) else self.revision
        is_undone = self.is_from_elsewhere(entry) and latest is not None
        if latest and (is_undone or (in_force[0].pk if in_force else 0) != expected):
            return _("%s has changed its category since the export.") % (
                latest.author or _("Someone")
            )
        return None


def _hashed(value: object) -> str:
    """A spreadsheet may change the case, the spaces, or a sign that its encoding lacks."""
    return short_hash("".join(filter(str.isalnum, str(value).casefold())))[:8]
