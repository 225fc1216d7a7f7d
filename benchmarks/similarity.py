"""pgvector's recall and speed beside the embedded index, on PostgreSQL."""

import numpy as np
from django.conf import settings
from django.core.management import call_command

from benchmarks import report, size
from benchmarks.library import grow
from benchmarks.site import temporary_site
from benchmarks.timing import ask, milliseconds

SOUNDS = size(100_000, 300)
FILTERS = {
    "no filter": {},
    "with a word": {"query": "water", "literal": 1},
    "a class and a length": {"event": "pour", "max_duration": 10},
}


def main() -> None:
    from tests.hosts.freesound.models import Sound

    grow(SOUNDS)
    ids = Sound.objects.filter(moderation_state="OK").values_list("pk", flat=True)[: size(40, 3)]
    truth, rows = {}, {}
    for backend in ("exact", "pgvector"):
        settings.SOUNDSEARCH["VECTOR_BACKEND"] = backend
        call_command("soundsearch_vectors", verbosity=0)
        for name, filters in FILTERS.items():
            cases = [{"similar_to": pk, "page_size": 10, **filters} for pk in ids]
            found = [{(r["id"], r["start"]) for r in ask(case)["results"]} for case in cases]
            pairs = zip(found, truth.setdefault(name, found), strict=True)
            shared = np.mean([len(a & b) / len(b) if b else 1 for a, b in pairs])
            rows[f"{backend}, {name}"] = {"shared of 10": shared, **milliseconds(ask, cases)}
    report(f"{SOUNDS:,} sounds", rows)


if __name__ == "__main__":
    with temporary_site("postgresql"):
        main()
