"""How well sounds get their categories, on the mixed library, and how long a new tree takes.

The argument is `tuning`, `held-out` or `speed`. Fold 1 of ESC-50 is for tuning, and folds 2 and 3
are held out. Other sounds go by a hash of their author, or in `music` of their group.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from typing import Any

import numpy as np
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks import SOUNDS, TINY, report, size
from benchmarks.expected_categories import BROAD, BROAD_PARENTS, DRUMS, LOOP_TAGS, SHIPPED
from benchmarks.library import grow
from benchmarks.mixed_library import HALVES, Sound, add_library, half_of
from benchmarks.site import temporary_site
from benchmarks.timing import ask, milliseconds
from classifier.categories.assigning import Categoriser
from classifier.categories.naming import Text
from classifier.categories.phrases import shipped_phrases
from classifier.categories.tree import SHIPPED_TABLE, shipped_tree, split

BROAD_TABLE = SOUNDS.parent / "cases" / "broad_taxonomy.csv"
CORRECTIONS = size(10, 1)


def half(sound: Sound) -> str:
    if sound.folder == "esc50":
        return HALVES[sound.clip.details["fold"] != "1"]
    return half_of(sound.clip.details.get("group", sound.author))


def expected(sound: Sound) -> str | None:
    if sound.folder != "uploads":
        return SHIPPED.get(sound.clip.label)
    drums = [name for name, tags in DRUMS.items() if tags & sound.tags]
    return drums[0] if len(drums) == 1 and not sound.tags & LOOP_TAGS else None


def stored() -> dict[int, str]:
    """By the host's key, once the workers would be done."""
    from soundsearch.models import Entry
    from soundsearch.teaching.category_trees import batches

    list(batches())
    return {key: path or "" for key, path in Entry.objects.values_list("sound", "category")}


def with_text(*, title: bool) -> dict[int, str]:
    """What the sounds would get with their tags hidden, and perhaps their titles."""
    from soundsearch.labelling.categories import Names, guessed, items_of
    from soundsearch.models import Entry

    keys = dict(Entry.objects.values_list("pk", "sound"))
    items = items_of(list(keys), with_moments=False)
    bare = [item._replace(text=Text(item.text.title if title else ())) for item in items]
    paths = guessed(bare, Categoriser(shipped_tree(), shipped_phrases()), Names(shipped_tree(), {}))
    return {key: paths.get(pk, "") for pk, key in keys.items()}


def share_right(sounds: list[Sound], folder: str, paths: dict[int, str]) -> Any:
    """A parent alone counts as wrong."""
    known = [sound for sound in sounds if sound.folder == folder and expected(sound)]
    return np.mean([split(paths[sound.pk])[1] == expected(sound) for sound in known] or [np.nan])


def broad(sounds: list[Sound]) -> dict[str, Any]:
    from soundsearch.teaching.category_trees import replace

    with transaction.atomic():
        replace(BROAD_TABLE.read_bytes())
        got = {key: split(path) for key, path in stored().items()}
        transaction.set_rollback(True)
    clips = [got[s.pk][1] in BROAD[s.clip.label] for s in sounds if s.folder == "esc50"]
    music = [
        bool(got[s.pk][1]) and got[s.pk][0] == BROAD_PARENTS[s.clip.details["type"]]
        for s in sounds
        if s.folder == "music"
    ]
    return {
        "broad: gets a class": np.mean([bool(got[sound.pk][1]) for sound in sounds]),
        "broad: esc50 under a fitting one": np.mean(clips),
        "broad: music under a fitting one": np.mean(music),
    }


def teaching(name: str, sounds: list[Sound], paths: dict[int, str]) -> dict[str, Any]:
    """Few real confusions have over ten sounds. So a moderator moves ten clips of each class of
    this half to the next category of its parent, against their sound and their titles."""
    from soundsearch import labelling
    from soundsearch.labelling.categories import update
    from soundsearch.models import Entry

    entries, followed, spoilt = dict(Entry.objects.values_list("sound", "pk")), [], []
    right = [
        sound
        for sound in sounds
        if expected(sound) and split(paths[sound.pk])[1] == expected(sound)
    ]
    for label in sorted(
        label for label in {s.clip.label for s in right} if label and half_of(label) == name
    ):
        own = [sound for sound in right if sound.clip.label == label]
        own = [own[n] for n in np.random.default_rng(0).permutation(len(own))]
        parent = split(old := paths[own[0].pk])[0]
        siblings = [c.path for c in shipped_tree().categories if c.parent == parent]
        new = siblings[(siblings.index(old) + 1) % len(siblings)]
        with transaction.atomic():
            for sound in own[:CORRECTIONS]:
                labelling.correct(
                    labelling.Target(entries[sound.pk], is_category=True), new, None, None
                )
            update(list(entries.values()))
            after = dict(Entry.objects.values_list("sound", "category"))
            transaction.set_rollback(True)
        followed += [after[sound.pk] == new for sound in own[CORRECTIONS:]]
        spoilt.append(sum(after[s.pk] != paths[s.pk] for s in right if s not in own))
    return {
        "ten corrections: the rest that follows": np.mean(followed),
        "ten corrections: right sounds of other classes that change": np.mean(spoilt),
    }


def quality(name: str) -> None:
    library = list(add_library().values())
    sounds = [sound for sound in library if half(sound) == name]
    paths, by_sound = stored(), with_text(title=False)
    figures = {
        "esc50, by sound alone": share_right(sounds, "esc50", by_sound),
        "esc50, with its title": share_right(sounds, "esc50", with_text(title=True)),
        "kicks, snares and hi-hats, by sound alone": share_right(sounds, "uploads", by_sound),
        "gets a category": np.mean([bool(split(paths[sound.pk])[1]) for sound in sounds]),
        "gets a parent at least": np.mean([bool(paths[sound.pk]) for sound in sounds]),
        **(broad(sounds) if BROAD_TABLE.exists() else {}),
        **teaching(name, library, paths),
    }
    rows = {row: {name: value} for row, value in figures.items() if not (TINY and np.isnan(value))}
    report(f"Categories of {len(sounds):,} sounds", rows)


def _apply(table: bytes) -> None:
    from soundsearch.teaching import category_trees
    from soundsearch.work.threads import one_core

    with one_core():
        category_trees.replace(table)
        list(category_trees.batches())


def speed() -> None:
    """A worker's process applies a tree that changes every sound, while a visitor searches."""
    grow(count := size(1_000_000, 300))
    call_command("soundsearch_vectors", verbosity=0)
    table = SHIPPED_TABLE.read_bytes().replace(b"\n", f"\n{time.time_ns() % 1000} ".encode())
    query = {"query": "water", "facets": "category,tag"}
    ask(query)
    connection.close()  # The fork must open its own.
    started = time.perf_counter()
    with ProcessPoolExecutor(1, get_context("fork")) as worker:
        work = worker.submit(_apply, table.rpartition(b"\n")[0])
        cases = iter(lambda: None if wait([work], timeout=size(1, 0)).done else query, None)
        meanwhile = milliseconds(ask, cases)
        work.result()
    seconds = time.perf_counter() - started
    report(
        f"A new tree for {count:,} sounds took {seconds:.0f} s", {"search, meanwhile": meanwhile}
    )


if __name__ == "__main__":
    with temporary_site():
        speed() if sys.argv[1] == "speed" else quality(sys.argv[1])
