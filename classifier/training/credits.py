"""The credits that travel with a trained model."""

import csv
import io
from collections import Counter
from collections.abc import Sequence

from classifier.tables import as_text
from classifier.training.dataset import Clip

_COLUMNS = ("title", "author", "licence", "origin")


def credit_files(clips: Sequence[Clip]) -> dict[str, str]:
    """File name to content; nothing if the dataset names no licences."""
    licences = Counter(clip.details.get("licence") or "not stated" for clip in clips)
    if set(licences) == {"not stated"}:
        return {}
    table = io.StringIO()
    rows = {tuple(clip.details.get(column, "") for column in _COLUMNS) for clip in clips}
    csv.writer(table, lineterminator="\n").writerows(
        [_COLUMNS, *([as_text(cell) for cell in row] for row in sorted(rows))]
    )
    summary = [
        "# Credits",
        "",
        f"These files were computed from {len(clips):,} recordings, and hold no audio.",
        "`credits.csv` gives the title, author, licence and origin of each recording.",
        "",
        "| Licence | Recordings |",
        "|---|---|",
        *(f"| {licence} | {count} |" for licence, count in licences.most_common()),
    ]
    return {"CREDITS.md": "\n".join(summary) + "\n", "credits.csv": table.getvalue()}
