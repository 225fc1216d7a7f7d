"""Read the Universal Category System's id that may start a file's name, as `WATRSplsh_` does."""

import re
from functools import cache

from classifier.models.archive import SHIPPED
from classifier.tables import read_table

_ID = re.compile(r"\s*([A-Za-z]+)(?=[_\s-])")


def spelt_out(title: str) -> str:
    """The title, after the words of its id if it has one."""
    if (start := _ID.match(title)) and (known := _ids().get(start[1].lower())):
        code, text = known
        # An id of one word, such as `HAIL`, is an everyday word unless it is in capitals.
        return f"{text} {title}" if start[1] == code or not code.isupper() else title
    return title


@cache
def _ids() -> dict[str, tuple[str, str]]:
    rows = read_table((SHIPPED / "ucs.csv").read_bytes(), required=["id", "words"])
    return {row["id"].lower(): (row["id"], row["words"]) for row in rows}
