"""Search by example: pgvector's `recall`, and finding `untagged` sounds."""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from benchmarks import SOUNDS
from benchmarks.library import grow
from benchmarks.site import temporary_site
from benchmarks.timing import ask, milliseconds
from classifier.evaluation.findings import Table
from classifier.training.dataset import read_dataset

# The labels and lengths are random enough that this keeps about 1% of the sounds.
FILTERS = {
    "no filter": {},
    "with a word": {"query": "water"},
    "1% filter": {"event": "pour", "max_duration": 10},
}


def example_ids(count: int) -> list[int]:
    from tests.hosts.plain.models import Sound

    return list(Sound.objects.filter(is_public=True).values_list("pk", flat=True)[:count])


def latency() -> None:
    """Part of `benchmarks.scale`, which has the million sounds already."""
    from soundsearch.backends.vectors.matrix import SharedMatrix

    started = time.perf_counter()
    call_command("soundsearch_vectors")
    print(f"Building the matrix took {time.perf_counter() - started:.1f} s.")
    ids, matrix = example_ids(60), SharedMatrix().current()
    rows = {
        "the bare NumPy scan": milliseconds(lambda pk: (matrix @ matrix[pk]).argpartition(-15), ids)
    }
    for name, filters in FILTERS.items():
        rows[f"request, {name}"] = milliseconds(ask, ({"similar_to": pk, **filters} for pk in ids))
    print(Table(f"Similar sounds on {connection.vendor}", rows).text())


def recall(media: Path) -> None:
    from soundsearch.models import Entry

    grow(200_000)
    share = Entry.objects.filter(label="pour", duration__lt=10).count() / 200_000
    print(f"The 1% filter keeps {share:.2%}.")
    truth, rows = {}, {}
    for backend in ("exact", "pgvector"):
        settings.SOUNDSEARCH["VECTOR_BACKEND"] = backend
        call_command("soundsearch_vectors")
        for name, filters in FILTERS.items():
            cases = [{"similar_to": pk, "page_size": 10, **filters} for pk in example_ids(60)]
            found = [{(r["id"], r["start"]) for r in ask(case)["results"]} for case in cases]
            shared = [len(a & b) for a, b in zip(found, truth.setdefault(name, found), strict=True)]
            rows[f"{backend}, {name}"] = {
                "recall at 10": np.mean(shared) / 10,
                **milliseconds(ask, cases[:30]),
            }
    print(Table("200,000 sounds", rows).text())


def untagged(media: Path) -> None:
    """Search ESC-10 for each class's everyday name, with a random half of the titles hidden."""
    from soundsearch import enqueue, search
    from tests.hosts import app
    from tests.hosts.plain.models import Sound

    app.conf.task_always_eager = True
    clips = read_dataset(SOUNDS / "esc10")
    is_hidden = np.random.default_rng(0).permutation(len(clips)) % 2 == 0
    for number, clip in enumerate(clips):
        text = (
            {}
            if is_hidden[number]
            else {"title": clip.details["title"], "keywords": clip.details["tags"]}
        )
        enqueue(
            Sound.objects.create(
                pk=number + 1, file=Path(shutil.copy(clip.path, media)).name, **text
            )
        )
    rows = {}
    for word in [
        "chainsaw",
        "clock",
        "fire",
        "baby",
        "dog",
        "helicopter",
        "rain",
        "rooster",
        "waves",
        "sneez",
    ]:
        [label] = {clip.label for clip in clips if word in clip.label}
        page = search(word.replace("sneez", "sneeze"), sounds_like=True, page_size=150)
        matched, listed = (
            [clips[result.id - 1] for result in found] for found in (page, page.sounds_like)
        )
        strangers = [
            clip for clip in listed if clip.group not in {match.group for match in matched}
        ]
        left = [clip for clip in clips if clip not in matched]
        rows[label] = {
            "text matches": len(matched),
            "listed": len(listed),
            "right": sum(clip.label == label for clip in listed),
            "from other recordings": len(strangers),
            "of those right": sum(clip.label == label for clip in strangers),
            "right by chance": len(listed) * np.mean([clip.label == label for clip in left]),
        }
    rows["total"] = {name: sum(row[name] for row in rows.values()) for name in rows[label]}
    print(Table("Sounds like these", rows).text())


if __name__ == "__main__":
    _, part = sys.argv
    with temporary_site("postgresql" if part == "recall" else "sqlite") as folder:
        {"recall": recall, "untagged": untagged}[part](folder)
