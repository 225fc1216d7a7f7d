"""Fill the benchmark site with any number of analysed sounds.

Titles and tags are Freesound's, in a cycle. A sound's features are a blend of two shipped training
examples, and give its label and vector. One sound in ten is hidden. Three in ten last over 20 s,
and a third of those have three moments.
"""

import csv
import gzip
import json
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone
from tqdm import trange

from benchmarks import SOUNDS
from classifier.models.similarity import load_space
from classifier.taxonomy import EVENTS, GAVER_EVENTS, KINDS
from classifier.training.training_set import load_training_set

_BATCH = 10_000
_examples = cache(load_training_set)


def freesound_texts() -> list[dict[str, str]]:
    with gzip.open(SOUNDS / "freesound_text.csv.gz", "rt", encoding="utf-8", newline="\n") as file:
        # Some titles end in a stray carriage return.
        return list(csv.DictReader(line.replace("\r", "") for line in file))


def grow(size: int, *, features: bool = False) -> None:
    """Add sounds until there are `size`. Features take much room, and few benchmarks read them."""
    from soundsearch.models import Entry, Moment, Vector
    from tests.hosts.plain.models import Sound

    Path(settings.MEDIA_ROOT, "stand-in.wav").open("a").close()
    on_postgresql = connection.vendor == "postgresql"
    if on_postgresql:  # Building it afterwards is far quicker than keeping it up.
        connection.cursor().execute("DROP INDEX IF EXISTS soundsearch_entry_words")
    for start in trange(Sound.objects.count(), size, _BATCH, desc="Filling", disable=None):
        with transaction.atomic():
            _add(list(range(start + 1, min(start + _BATCH, size) + 1)), features)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(
            no_style(), [Sound, Entry, Moment, Vector]
        ):
            cursor.execute(statement)
        if on_postgresql:
            cursor.execute("SET maintenance_work_mem = '1GB'")
            cursor.execute(
                "CREATE INDEX soundsearch_entry_words ON soundsearch_entry USING gin (words)"
            )
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would.


@cache
def _texts() -> list[tuple[Any, str, Any]]:
    """Each text as a sound, with its version and its terms."""
    from soundsearch.indexing.sync import Snapshot
    from soundsearch.sources import get_source
    from tests.hosts.plain.models import Sound

    source = get_source()
    sounds = [Sound(title=row["title"], keywords=row["tags"] + ";") for row in freesound_texts()]
    snapshots = (Snapshot.of(sound, source) for sound in sounds)
    return [
        (s, snap.text_version, snap.document()) for s, snap in zip(sounds, snapshots, strict=True)
    ]


def _add(ids: list[int], features: bool) -> None:
    from soundsearch import models
    from soundsearch.backends.text import text_index
    from soundsearch.learning.active_model import active_model
    from soundsearch.sources import audio_files, get_source
    from tests.hosts.plain.models import Sound

    random, count = np.random.default_rng(ids[0]), len(ids)
    sounds, versions, documents = zip(*(_texts()[pk % len(_texts())] for pk in ids), strict=True)
    labels, blends = _blends(count, random)
    predicted = {"label": labels, "probability": random.beta(3, 1.5, count).tolist()}
    seconds = random.lognormal(2, 2, count).tolist()
    downloads = random.lognormal(4, 1.7, count).astype(int).tolist()
    _insert(
        Sound,
        id=ids,
        title=[sound.title for sound in sounds],
        keywords=[sound.keywords for sound in sounds],
        file="stand-in.wav",
        seconds=seconds,
        downloads=downloads,
        is_public=(random.random(count) > 0.1).tolist(),
    )
    _insert(
        models.Entry,
        id=ids,
        sound_id=ids,
        duration=seconds,
        measured=True,
        downloads=downloads,
        doubt=random.random(count).tolist(),
        state="done",
        text_version=list(versions),
        audio_version=audio_files.version(Sound(file="stand-in.wav"), get_source()),
        tag_terms=[f" {' '.join(document.tags)} " for document in documents],
        title_terms=[f" {' '.join(document.title)} " for document in documents],
        **predicted,
    )
    stored = list(map(models.packed, blends)) if features else b""
    _insert(
        models.Analysis,
        entry_id=ids,
        feature_key=_examples().key,
        peaks=bytes(600),
        features=stored,
    )
    _insert(
        models.Prediction,
        entry_id=ids,
        model=active_model().id,
        kind_probabilities=[json.dumps(dict.fromkeys(KINDS, 1 / 3))] * count,
        event_probabilities=[json.dumps(dict.fromkeys(EVENTS, 1 / 12))] * count,
        **predicted,
    )
    _add_vectors(blends, entry_id=ids)
    _add_moments([pk for pk, length in zip(ids, seconds, strict=True) if length > 20][::3], random)
    text_index("default").write(dict(zip(ids, documents, strict=True)))


def _add_moments(recordings: list[int], random: np.random.Generator) -> None:
    from soundsearch.models import Moment

    count, first = 3 * len(recordings), Moment.objects.count() + 1
    ids, starts = list(range(first, first + count)), [1.0, 5.0, 9.0] * len(recordings)
    labels = random.choice(GAVER_EVENTS, count).tolist()
    _insert(
        Moment,
        id=ids,
        entry_id=np.repeat(recordings, 3).tolist(),
        start=starts,
        end=[start + 2 for start in starts],
        duration=2,
        label=labels,
        predicted=labels,
        probability=random.uniform(0.35, 1, count).tolist(),
        rank=1,
        peaks=bytes(150),
    )
    _add_vectors(_blends(count, random)[1], moment_id=ids)


def _add_vectors(features: np.ndarray, **owner: list[int]) -> None:
    from soundsearch.models import Vector, packed

    first = (Vector.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 1
    _insert(
        Vector,
        id=list(range(first, first + len(features))),
        space=load_space().id,
        stored_at=timezone.now() - timedelta(days=1),
        data=list(map(packed, load_space().embed(features))),
        **owner,
    )


def _blends(count: int, random: np.random.Generator) -> tuple[list[str], np.ndarray]:
    examples = _examples()
    first, second = random.integers(len(examples), size=(2, count))
    blends = 0.7 * examples.features[first] + 0.3 * examples.features[second]
    return examples.labels[first].tolist(), blends


def _insert(model: Any, /, **columns: Any) -> None:
    """Many times quicker than `bulk_create`. A column is a list, or one value for all rows."""
    size = max(len(values) for values in columns.values() if isinstance(values, list))
    for field in model._meta.concrete_fields:
        values = columns.setdefault(field.attname, field.get_default())
        if not isinstance(values, list):
            columns[field.attname] = [field.get_db_prep_save(values, connection)] * size
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    rows = zip(*columns.values(), strict=True)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
