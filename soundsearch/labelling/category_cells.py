"""The columns `category` and `category_stamp` of a file of labels."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from django.utils.translation import gettext as _

from classifier.tables import Row
from soundsearch.labelling.categories import Names
from soundsearch.labelling.corrections import REJECTED, Target
from soundsearch.labelling.moments import covers
from soundsearch.models import Correction, Entry
from soundsearch.sources.audio_files import short_hash

_STAMP = re.compile(r"c(\d{1,18})_(\d{1,18})_(\w{0,8}?)_(\w{8})_(\w{8})_(\w{8})", re.ASCII)


@dataclass(frozen=True)
class CategoryStamp:
    """What a row's category was when it was exported. Every row has one, even with no category."""

    revision: int
    """The correction that gave it, or 0 for the model."""
    newest: int
    """The site's last correction at that time."""
    audio: str
    sound: str
    times: str
    category: str
    """Hashes of the sound's key and the times, which show a copied row, and of the cell."""

    @classmethod
    def of(
        cls, entry: Entry, times: Sequence[str], cell: str, revision: int, newest: int
    ) -> "CategoryStamp":
        hashes = _hashed(entry.sound_id), _hashed(*times), _hashed(cell)
        return cls(revision, newest, entry.audio_digest[:8], *hashes)

    @classmethod
    def parse(cls, row: Row, key: object) -> "CategoryStamp | None":
        """None for a row that somebody added, or copied for another sound."""
        if not (text := row["category_stamp"]):
            return None
        if (parts := _STAMP.fullmatch(text)) is None:
            raise ValueError(_("Its category_stamp is damaged. Empty it, or export again."))
        stamp = cls(int(parts[1]), int(parts[2]), *parts.groups()[2:])
        return stamp if stamp.sound == _hashed(key) else None

    def __str__(self) -> str:
        return "c" + "_".join(map(str, astuple(self)))

    def is_at(self, times: Sequence[str]) -> bool:
        return self.times == _hashed(*times)

    def shows(self, cell: str) -> bool:
        return self.category == _hashed(cell)

    def is_from_elsewhere(self, entry: Entry, names: Names) -> bool:
        """Whether it shows a correction that this site never had, as after a new installation."""
        own = Correction.objects.filter(pk=self.revision, entry=entry, is_category=True)
        cells = (cell or REJECTED for c in own for cell in (c.label, names.cell_of(c)))
        return bool(self.revision) and not any(map(self.shows, cells))

    def conflict(self, entry: Entry, target: Target, names: Names) -> str | None:
        """What has happened since the export, if applying the row would undo that."""
        if self.audio not in ("", entry.audio_digest[:8]):
            return _("Its audio has been replaced since the export.")
        history = target.history()
        own = [c for c in history if c.start is None or (covers(c, target) and covers(target, c))]
        # A row has the model's category only if no correction was in force.
        is_guess = target.is_category and not self.revision and not self.shows("")
        for each in own:
            is_unseen = each.pk > self.newest or (is_guess and each.active)
            if is_unseen or self.is_from_elsewhere(entry, names):
                return _("%s has changed it since the export.") % (each.author or _("Someone"))
        return None


def _hashed(*values: object) -> str:
    """A spreadsheet may change the case, the spaces, or a sign that its encoding lacks."""
    texts = (re.sub(r"[^\w#♯♭+&/.-]", "", str(value).casefold()) for value in values)
    return short_hash(*texts)[:8]
