"""Read what an index keeps from the database, a batch of entries at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from classifier.models.similarity import DIMENSIONS, load_space
from classifier.taxonomy import LABELS
from soundsearch.conf import options
from soundsearch.engines import schema
from soundsearch.models import FLOATS, HALVES, Entry, Membership, Moment, database, unpacked
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list
from soundsearch.sources import get_source

BATCH = 5000
LABEL_CODES = {label: code for code, label in enumerate(("", *LABELS))}
_ITEM = ("duration", "label", "probability")
_VECTOR = ("vector__space", "vector__data", "vector__embedding_space", "vector__embedding")


@dataclass(frozen=True)
class Batch:
    keywords: dict[str, list[list[str]]]
    """For each field, each entry's values. `CLASS` has each item's."""
    of_entries: dict[str, np.ndarray]
    of_items: dict[str, np.ndarray]
    """Each sound is followed by its moments. `owner` is the number of its entry in this batch."""

    @property
    def entry_ids(self) -> np.ndarray:
        return self.of_entries[schema.ENTRY]


def version() -> list[Any]:
    """An index that was made under another version is not used."""
    fields = [schema.keyword_fields(), schema.number_fields()]
    site = [options().MOMENT_THRESHOLD, options().VECTOR_BACKEND]
    return [1, load_space().id, identity().space, *fields, *site]


def every_batch() -> Iterator[Batch]:
    last = 0
    while len((batch := _read(_entries().filter(pk__gt=last)[:BATCH])).entry_ids):
        yield batch
        last = int(batch.entry_ids[-1])


def batch_of(entry_ids: Sequence[int]) -> Batch:
    """Without those that have been deleted."""
    return _read(_entries().filter(pk__in=id_list(entry_ids)))


def _entries() -> QuerySet[Entry]:
    return Entry.objects.using(database()).order_by("pk")


def _read(entries: QuerySet[Entry]) -> Batch:
    # A download only logs a change, so the count is read from the host's own row.
    counter = get_source().downloads_column()
    names = ("pk", *_ITEM, *_VECTOR, f"sound__{counter}" if counter else "downloads", "facts")
    texts = (*schema.TEXT, schema.WORDS)
    rows = list(entries.values_list(*names, *texts))
    columns = list(zip(*rows, strict=True)) or [()] * len(names + texts)
    ids, (downloads, facts) = columns[0], columns[len(names) - 2 : len(names)]
    stored = json.loads(f"[{','.join(text or '{}' for text in facts)}]")

    split = (list(map(str.split, column)) for column in columns[len(names) :])
    keywords = dict(zip(texts, split, strict=True))
    for name in schema.keyword_fields()[len(texts) :]:
        keywords[name] = [each.get(name, ()) for each in stored]
    numbers = {n: np.array([each.get(n) for each in stored], float) for n in schema.number_fields()}
    numbers[schema.DOWNLOADS] = np.nan_to_num(np.array(downloads, float))
    numbers[schema.ENTRY] = np.array(ids, np.int64)

    moments = Moment.objects.using(database()).filter(entry__in=id_list(ids), rank__isnull=False)
    items = [(row[0], *row[: len(names) - 2]) for row in rows]
    items += [
        (e, -pk, *rest) for e, pk, *rest in moments.values_list("entry", "pk", *_ITEM, *_VECTOR)
    ]
    items.sort(key=lambda item: (item[0], -item[1]))
    keywords[schema.CLASS] = _classes(ids, [item[1] for item in items])
    return Batch(keywords, numbers, _item_columns(items, numbers[schema.ENTRY]))


def _classes(entry_ids: Sequence[int], item_ids: list[int]) -> list[list[str]]:
    members = Membership.objects.using(database()).filter(entry__in=id_list(entry_ids))
    classes = defaultdict(list)
    for entry, moment, site_class in members.values_list("entry", "moment", "site_class"):
        classes[-moment if moment else entry].append(str(site_class))
    return [classes.get(pk, []) for pk in item_ids]


def _item_columns(items: list[tuple[Any, ...]], entry_ids: np.ndarray) -> dict[str, np.ndarray]:
    columns = list(zip(*items, strict=True)) or [()] * (2 + len(_ITEM + _VECTOR))
    owners, ids, durations, labels, probabilities, *vectors = columns
    is_moment, probability = np.array(ids, np.int64) < 0, np.array(probabilities, float)
    has_timbre, timbre = _vectors(vectors[0], vectors[1], load_space().id, FLOATS, DIMENSIONS)
    is_embedded, embedding = _vectors(
        vectors[2], vectors[3], identity().space or None, HALVES, DIMENSIONS + 1
    )
    return {
        "owner": np.searchsorted(entry_ids, np.array(owners, np.int64)),
        "label": np.array([LABEL_CODES[label] for label in labels], np.uint8),
        "timbre": timbre,
        "embedding": embedding[:, :-1],
        "hubness": embedding[:, -1],
        schema.ID: np.array(ids, np.int64),
        schema.DURATION: np.array(durations, float),
        schema.PROBABILITY: probability,
        schema.MOMENT: is_moment,
        schema.LIKELY: ~is_moment | (probability >= options().MOMENT_THRESHOLD),
        schema.HAS_TIMBRE: has_timbre,
        schema.HAS_EMBEDDING: is_embedded,
    }


def _vectors(
    spaces: Sequence[str], data: Sequence[bytes], wanted: str | None, dtype: str, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which items have a vector of the wanted space, and a row for each item."""
    has = np.array([wanted is not None and space == wanted for space in spaces], bool)
    matrix = np.zeros((len(has), size), np.float32)
    joined = b"".join(data[number] for number in np.flatnonzero(has).tolist())
    matrix[has] = unpacked(joined, dtype).reshape(-1, size)
    return has, matrix
