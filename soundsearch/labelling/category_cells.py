"""The columns `category` and `category_stamp` of a file of labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from soundsearch.labelling.corrections import REJECTED, Target
from soundsearch.models import Correction, Entry
from soundsearch.sources.audio_files import short_hash

_STAMP = re.compile(r"c(\d{1,18})_(\d{1,18})_(\w{0,8}?)_(\w{8})_(\w{8})", re.ASCII)


@dataclass(frozen=True)
class CategoryStamp:
    """What a row's category was when it was exported. Every row has one, even with no category."""

    revision: int
    """The correction that gave it, or 0 for the model."""
    newest: int
    """The site's last correction at that time."""
    audio: str
    subject: str
    category: str
    """Hashes of the sound's key and the times, which show a copied row, and of the cell."""

    @classmethod
    def of(
        cls, entry: Entry, times: Sequence[str], cell: str, revision: int, newest: int
    ) -> "CategoryStamp":
        subject = _hashed(entry.sound_id, *times)
        return cls(revision, newest, entry.audio_digest[:8], subject, _hashed(cell))

    @classmethod
    def parse(cls, text: str) -> "CategoryStamp | None":
        parts = _STAMP.fullmatch(text)
        return cls(int(parts[1]), int(parts[2]), *parts.groups()[2:]) if parts else None

    def __str__(self) -> str:
        return f"c{self.revision}_{self.newest}_{self.audio}_{self.subject}_{self.category}"

    def is_about(self, key: object, times: Sequence[str]) -> bool:
        return self.subject == _hashed(key, *times)

    def shows(self, cell: str) -> bool:
        return self.category == _hashed(cell)

    def is_from_elsewhere(self, entry: Entry) -> bool:
        """Whether it shows a correction that this site never had, as after a new installation."""
        own = Correction.objects.filter(pk=self.revision, entry=entry, is_category=True)
        return bool(self.revision) and not any(self.shows(c.label or REJECTED) for c in own)

    def conflict(self, entry: Entry, target: Target, *, is_own: bool) -> str | None:
        """What has happened since the export, if applying the row would undo that."""
        if is_own and self.audio not in ("", entry.audio_digest[:8]):
            return _("Its audio has been replaced since the export.")
        latest = target.history().first()
        if latest and (latest.pk > self.newest or (is_own and self.is_from_elsewhere(entry))):
            return _("%s has changed it since the export.") % (latest.author or _("Someone"))
        return None


def _hashed(*values: object) -> str:
    """A spreadsheet may change the case, the spaces, or a sign that its encoding lacks."""
    texts = (re.sub(r"[^\w#+&/.-]", "", str(value).casefold()) for value in values)
    return short_hash(*texts)[:8]
