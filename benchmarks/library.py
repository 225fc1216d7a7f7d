"""Fill the benchmark site with any number of analysed sounds.

Titles and tags are Freesound's, in a cycle. Each sound's features are a blend of two of the shipped
training examples; its label and vector follow from those. One in ten is hidden.
"""

import csv
import gzip
from datetime import timedelta

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone
from tqdm import trange

from benchmarks import SOUNDS
from classifier.examples import load_examples
from classifier.similarity import load_space

_BATCH = 20_000


def freesound_texts() -> list[dict[str, str]]:
    with gzip.open(SOUNDS / "freesound_text.csv.gz", "rt", encoding="utf-8", newline="\n") as file:
        # Some titles end in a stray carriage return.
        return list(csv.DictReader(line.replace("\r", "") for line in file))


def insert(model: type, **columns: object) -> None:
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
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows
            )
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def grow(size: int, *, features: bool = False) -> None:
    """Add sounds until there are `size`."""
    from soundsearch import indexing
    from soundsearch.backends.text import text_index
    from soundsearch.classifiers import active_model
    from soundsearch.models import Analysis, Entry, Prediction, Vector, packed
    from soundsearch.sources import get_source
    from tests.hosts.plain.models import Sound

    texts, examples, source = freesound_texts(), load_examples(), get_source()
    sounds = [Sound(title=row["title"], keywords=row["tags"] + ";") for row in texts]
    snapshots = [indexing.Snapshot.of(sound, source) for sound in sounds]
    documents = [snapshot.document() for snapshot in snapshots]
    versions = [snapshot.text_version for snapshot in snapshots]
    yesterday = timezone.now() - timedelta(days=1)
    for start in trange(Sound.objects.count(), size, _BATCH, desc="Filling", disable=None):
        random = np.random.default_rng(start)
        ids = list(range(start + 1, min(start + _BATCH, size) + 1))
        text, count = [pk % len(texts) for pk in ids], len(ids)
        first, second = random.integers(len(examples), size=(2, count))
        blends = 0.7 * examples.features[first] + 0.3 * examples.features[second]
        labels, probabilities = examples.labels[first].tolist(), random.beta(3, 1.5, count).tolist()
        # A median of 7 s, and a third over 20 s.
        seconds = random.lognormal(2, 2, count).tolist()
        downloads = random.lognormal(4, 1.7, count).astype(int).tolist()
        with transaction.atomic():
            insert(
                Sound,
                id=ids,
                title=[sounds[n].title for n in text],
                keywords=[sounds[n].keywords for n in text],
                file="missing.wav",
                seconds=seconds,
                downloads=downloads,
                is_public=(random.random(count) > 0.1).tolist(),
            )
            insert(
                Entry,
                id=ids,
                sound_id=ids,
                label=labels,
                probability=probabilities,
                duration=seconds,
                measured=True,
                downloads=downloads,
                state="done",
                finished_at=yesterday,
                text_version=[versions[n] for n in text],
                tag_terms=[f" {' '.join(documents[n].tags)} " for n in text],
                title_terms=[f" {' '.join(documents[n].title)} " for n in text],
            )
            text_index("default").write({pk: documents[n] for pk, n in zip(ids, text, strict=True)})
            stored = list(map(packed, blends)) if features else b""
            insert(
                Analysis, entry_id=ids, feature_key=examples.key, peaks=bytes(600), features=stored
            )
            insert(
                Prediction,
                entry_id=ids,
                model=active_model().id,
                label=labels,
                probability=probabilities,
                kind_probabilities={"environmental": 1},
                event_probabilities={"impact": 1},
            )
            data = list(map(packed, load_space().embed(blends)))
            insert(
                Vector, id=ids, entry_id=ids, space=load_space().id, stored_at=yesterday, data=data
            )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Sound, Entry, Vector]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":  # As autovacuum would.
            cursor.execute("VACUUM ANALYZE")
