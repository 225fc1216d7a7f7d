"""Fill the benchmark site with any number of analysed sounds.

Titles and tags are Freesound's, in a cycle. A description is about 30 words, from the titles and
tags of other sounds. A sound's vectors are a blend of two shipped training examples with some
noise, and the first gives its label. One sound in ten is hidden. Three in ten last over 20 s, and a
third of those have three moments. Half are in packs of 20.

Rows are inserted in bulk, with the columns that the app's own `Snapshot` gives. `check` then has
the app compare some of them with the host's sounds.
"""

import csv
import gzip
import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from tqdm import trange

from benchmarks import SOUNDS, TINY, thinned
from classifier.encoder.space import load_embedding_space
from classifier.models.archive import SHIPPED_CLAP
from classifier.models.similarity import load_space, unit
from classifier.taxonomy import EVENTS, GAVER_EVENTS, KINDS
from classifier.training.training_set import load_training_set

_BATCH = 10_000
_PACK, _AUTHORS = 20, 30_000
LICENCES = ["cc0", "by", "by-nc", "sampling"]
_START = datetime(2005, 1, 1, tzinfo=timezone.utc)


@cache
def freesound_texts() -> list[dict[str, str]]:
    with gzip.open(SOUNDS / "freesound_text.csv.gz", "rt", encoding="utf-8", newline="\n") as file:
        # Some titles end in a stray carriage return.
        return thinned(list(csv.DictReader(line.replace("\r", "") for line in file)), 600)


def grow(size: int, *, features: bool = False) -> None:
    """Add sounds until there are `size`. Features take much room, and few benchmarks read them."""
    from soundsearch import models
    from tests.hosts.freesound.models import Pack, Sound, SoundTag, Tag

    if not Tag.objects.exists():
        _insert(Tag, id=list(_tags().values()), name=list(_tags()))
    if (count := Sound.objects.count()) >= size:
        return
    for start in trange(count, size, _BATCH, desc="Filling", disable=None):
        with transaction.atomic():
            _add(list(range(start + 1, min(start + _BATCH, size) + 1)), features)
    tables = [Sound, SoundTag, Tag, Pack, models.Entry, models.Moment, models.Vector]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would.
    # No change was logged, so every index must start again.
    models.Change.objects.all().delete()
    check()


def public_ids(random: np.random.Generator, sounds: int) -> list[int]:
    from tests.hosts.freesound.models import Sound

    some = random.integers(1, sounds, 4 if TINY else 40).tolist()
    return list(
        Sound.objects.filter(pk__in=some, moderation_state="OK").values_list("pk", flat=True)
    )


def check() -> None:
    from soundsearch.indexing import sync
    from soundsearch.models import Priority
    from soundsearch.sources import get_source

    source = get_source()
    sounds = list(source.loaded().order_by("-pk")[:100])
    changes = sync.sync(sounds, source, Priority.BACKFILL, ask_storage=False)
    assert changes == sync.Changes(), changes


@cache
def _tags() -> dict[str, int]:
    names = sorted({tag for row in freesound_texts() for tag in _tags_of(row)})
    return {name: number for number, name in enumerate(names, 1)}


def _tags_of(row: dict[str, str]) -> list[str]:
    return sorted({tag.strip() for tag in row["tags"].split(";")} - {""})


@cache
def text_of(number: int) -> tuple[Any, dict[str, str]]:
    from soundsearch.indexing.snapshots import Snapshot

    texts = freesound_texts()
    row, (one, two, three) = texts[number], (texts[number * n % len(texts)] for n in (7, 11, 13))
    description = (
        f"A recording of {one['title']} and {two['title']}, with {', '.join(_tags_of(three)[:8])}."
        " It was made in the studio, and is free to use."
    )
    snapshot = Snapshot(row["title"], _tags_of(row), description, [], None, 0, "")
    return snapshot, snapshot.terms()


def _add(ids: list[int], features: bool) -> None:
    from classifier.search.words import index_terms
    from soundsearch import models
    from soundsearch.engines import schema
    from soundsearch.learning.active_model import active_model
    from soundsearch.sources import fields
    from soundsearch.sources.audio_files import short_hash
    from tests.hosts.freesound.models import Pack, Sound, SoundTag

    random, count = np.random.default_rng(ids[0]), len(ids)
    texts, terms = zip(*(text_of(pk % len(freesound_texts())) for pk in ids), strict=True)
    seconds = random.lognormal(2, 2, count).tolist()
    downloads = random.lognormal(4, 1.7, count).astype(int).tolist()
    packs = [(pk - 1) // _PACK + 1 if (pk - 1) // _PACK % 2 else None for pk in ids]
    own = {
        "author": [f"user{n}" for n in (random.random(count) ** 3 * _AUTHORS).astype(int)],
        "licence": random.choice(LICENCES, count, p=[0.5, 0.3, 0.15, 0.05]).tolist(),
        "pack": [pack and f"set{pack}" for pack in packs],
        "samplerate": random.choice([44_100.0, 48_000.0, 96_000.0], count).tolist(),
        "created": [_START + timedelta(minutes=10 * pk) for pk in ids],
    }
    new_packs = sorted(set(packs) - {None})
    _insert(Pack, id=new_packs, name=[f"set{pack}" for pack in new_packs])
    _insert(
        Sound,
        id=ids,
        original_filename=[text.title for text in texts],
        description=[text.description for text in texts],
        duration=seconds,
        num_downloads=downloads,
        moderation_state=np.where(random.random(count) > 0.1, "OK", "PE").tolist(),
        username=own["author"],
        license=own["licence"],
        pack_id=packs,
        samplerate=own["samplerate"],
        created=list(map(connection.ops.adapt_datetimefield_value, own["created"])),
    )
    tagged = [(pk, _tags()[tag]) for pk, text in zip(ids, texts, strict=True) for tag in text.tags]
    _insert(SoundTag, sound_id=[pk for pk, _ in tagged], tag_id=[tag for _, tag in tagged])

    declared, terms_of = list(fields.declared().values()), cache(lambda name: index_terms([name]))

    def values_of(field: fields.Field, n: int) -> list[fields.Value]:
        key = f"id:{packs[n]}" if field.name == "pack" else ""
        return [fields.Value(plain, key) for plain in [own[field.name][n]] if plain]

    snapshots = [
        replace(text, values=[(field, values_of(field, n)) for field in declared])
        for n, text in enumerate(texts)
    ]
    names = zip(own["author"], own["pack"], strict=True)
    labels, timbre, encoded = _blends(count, random)
    predicted = {"label": labels, "probability": random.beta(3, 1.5, count).tolist()}
    _insert(
        models.Entry,
        id=ids,
        sound_id=ids,
        duration=seconds,
        measured=True,
        downloads=downloads,
        doubt=random.random(count).tolist(),
        state="done",
        row_version="unknown",
        file_name=short_hash(""),
        text_version=[snapshot.text_version for snapshot in snapshots],
        facts=[snapshot.facts() for snapshot in snapshots],
        other_terms=[
            " ".join([each[schema.OTHER_TERMS], *(t for n in pair if n for t in terms_of(n))])
            for each, pair in zip(terms, names, strict=True)
        ],
        **{name: [each[name] for each in terms] for name in (*schema.TEXT[:2], schema.WORDS)},
        **predicted,
    )
    _insert(
        models.Analysis,
        entry_id=ids,
        feature_key=load_space().features,
        peaks=bytes(600),
        features=b"",
        encoder_key=load_embedding_space().features,
        encoder_features=[models.packed(row, models.HALVES) for row in encoded]
        if features
        else b"",
    )
    _insert(
        models.Prediction,
        entry_id=ids,
        model=active_model().id,
        kind_probabilities=[json.dumps(dict.fromkeys(KINDS, 0.3))] * count,
        event_probabilities=[json.dumps(dict.fromkeys(EVENTS, 0.1))] * count,
        **predicted,
    )
    _add_vectors(timbre, encoded, entry_id=ids)
    _add_moments([pk for pk, length in zip(ids, seconds, strict=True) if length > 20][::3], random)


def _add_moments(recordings: list[int], random: np.random.Generator) -> None:
    from soundsearch.models import Moment

    count, first = 3 * len(recordings), _next_id(Moment)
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
    _add_vectors(*_blends(count, random)[1:], moment_id=ids)


def _add_vectors(timbre: np.ndarray, encoded: np.ndarray, **owner: list[int]) -> None:
    from soundsearch.models import Vector, packed
    from soundsearch.models.analysis import packed_embeddings

    first, space = _next_id(Vector), load_embedding_space()
    _insert(
        Vector,
        id=list(range(first, first + len(timbre))),
        space=load_space().id,
        stored_at=_START,
        data=list(map(packed, timbre)),
        embedding_space=space.id,
        embedding=packed_embeddings(space.embed(encoded)),
        **owner,
    )


@cache
def _examples() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    light, clap = load_training_set(), load_training_set(SHIPPED_CLAP)
    timbre = load_space().embed(light[light.original].features)
    return clap.labels, timbre[clap.clips], clap.features


def _blends(count: int, random: np.random.Generator) -> tuple[list[str], np.ndarray, np.ndarray]:
    labels, timbre, encoded = _examples()
    first, second = random.integers(len(labels), size=(2, count))
    timbre, encoded = (0.7 * rows[first] + 0.3 * rows[second] for rows in (timbre, encoded))
    timbre += 0.02 * random.standard_normal(timbre.shape, np.float32)
    encoded[:, -512:] += 0.02 * random.standard_normal((count, 512), np.float32)
    return labels[first].tolist(), unit(timbre), encoded


def _next_id(model: Any) -> int:
    return (model.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 1


def _insert(model: Any, /, **columns: Any) -> None:
    """Many times quicker than `bulk_create`. A column is a list, or one value for all rows."""
    size = max(len(values) for values in columns.values() if isinstance(values, list))
    for field in model._meta.concrete_fields:
        if field.attname in columns or not field.primary_key:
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
