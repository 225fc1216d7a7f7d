"""Read what an index keeps from the database, a batch of entries at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from classifier.categories.tree import split
from classifier.models.similarity import load_space
from classifier.search.bm25 import Field, Texts
from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import LABELS
from soundsearch.conf import options
from soundsearch.engines import schema
from soundsearch.engines.base import Ranked, Records
from soundsearch.models import Entry, Membership, Moment, database
from soundsearch.models.analysis import embeddings, timbres
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list
from soundsearch.sources import fields

# Larger batches live long enough to set off full garbage collections.
BATCH = 1000
LABEL_CODES = {label: code for code, label in enumerate(("", *LABELS))}
_ITEM = ("duration", "label", "probability")
_VECTOR = ("vector__space", "vector__data", "vector__embedding_space", "vector__embedding")


@dataclass(frozen=True)
class Values:
    """A list of strings for each row, all in one list."""

    strings: list[str]
    lengths: np.ndarray

    @classmethod
    def of_lists(cls, rows: Sequence[Sequence[str]]) -> "Values":
        return cls(list(chain.from_iterable(rows)), np.fromiter(map(len, rows), int, len(rows)))

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Values":
        return cls.of_lists(list(map(str.split, texts)))

    def rows(self) -> list[list[str]]:
        bounds = [0, *np.cumsum(self.lengths).tolist()]
        return [self.strings[start:end] for start, end in pairwise(bounds)]


@dataclass(frozen=True)
class Batch:
    keywords: dict[str, Values]
    """For each field, each entry's values. Those in `schema.OF_ITEMS` have each item's."""
    of_entries: dict[str, np.ndarray]
    of_items: dict[str, np.ndarray]
    """Each sound is followed by its moments. `owner` is the number of its entry in this batch."""

    @property
    def entry_ids(self) -> np.ndarray:
        return self.of_entries[schema.ENTRY]


def version() -> list[Any]:
    """An index that was made under another version is not used."""
    names = [schema.keyword_fields(), schema.number_fields()]
    site = [options().MOMENT_THRESHOLD, options().VECTOR_BACKEND]
    return [6, load_space().id, identity().space, *names, *site]


def every_batch() -> Iterator[Batch]:
    return map(batch_of, every_batch_of_ids())


def every_batch_of_ids() -> Iterator[list[int]]:
    """Given a limit beside its joins, PostgreSQL would read the joined table from its start."""
    last = 0
    while ids := list(_entries().filter(pk__gt=last).values_list("pk", flat=True)[:BATCH]):
        yield ids
        last = ids[-1]


def batch_of(entry_ids: Sequence[int]) -> Batch:
    """Without those that have been deleted."""
    entries = _entries().filter(pk__in=id_list(entry_ids))
    texts = (*schema.TEXT, schema.WORDS)
    column = _columns(entries, "id", "downloads", "facts", "category", *texts, *_ITEM, *_VECTOR)
    stored = json.loads(f"[{','.join(text or '{}' for text in column['facts'])}]")
    for field in fields.groups():
        for each in stored:
            each[field.group] = [
                fields.key_and_label(v)[0] for v in each.get(field.keyword, ())[:1]
            ]

    keywords = {name: Values.of_texts(column[name]) for name in texts}
    for name in schema.keyword_fields()[len(texts) :]:
        keywords[name] = Values.of_lists([each.get(name, ()) for each in stored])
    numbers = {n: np.array([each.get(n) for each in stored], float) for n in schema.number_fields()}
    numbers[schema.DOWNLOADS] = np.array(column["downloads"], float)
    numbers[schema.ENTRY] = ids = np.array(column["id"], np.int64)

    moments = Moment.objects.using(database()).filter(entry__in=id_list(column["id"]))
    searched = moments.filter(rank__isnull=False)
    own = _columns(searched, "id", "entry", "start", "within", "category", *_ITEM, *_VECTOR)
    items = _item_columns({name: column[name] + own[name] for name in (*_ITEM, *_VECTOR)})
    items[schema.ID] = np.array(column["id"] + [-pk for pk in own["id"]], np.int64)
    items["owner"] = np.searchsorted(ids, column["id"] + own["entry"]).astype(np.int32)
    items[schema.START] = np.array([0] * len(ids) + own["start"], float)
    within = np.array([None] * len(ids) + own["within"], np.float32)
    items[schema.WITHIN] = np.where(within < LONG_SECONDS, within, np.float32("nan"))
    items[schema.MOMENT] = items[schema.ID] < 0
    items[schema.LIKELY] |= ~items[schema.MOMENT]
    order = np.lexsort([-items[schema.ID], items["owner"]])
    keywords[schema.CLASS] = Values.of_lists(
        _classes(column["id"], items[schema.ID][order].tolist())
    )
    paths = column["category"] + own["category"]
    keywords[schema.CATEGORY] = Values.of_lists([_with_parent(paths[n]) for n in order.tolist()])
    return Batch(keywords, numbers, {name: values[order] for name, values in items.items()})


def downloads_of(entry_ids: Sequence[int]) -> dict[int, int]:
    return dict(_entries().filter(pk__in=id_list(entry_ids)).values_list("pk", "downloads"))


def records_of(items: Ranked) -> Records:
    """An item that has just been deleted gets a blank record."""
    entry_ids, text_rows = np.unique(items.entries, return_inverse=True)
    entries = _entries().filter(pk__in=id_list(entry_ids.tolist()))
    rows = list(entries.values_list("pk", *_ITEM, "category", *schema.TEXT))
    known: dict[int, Any] = {row[0]: (0, *row[1:5]) for row in rows}
    if len(moment_ids := -items.items.ids[items.items.ids < 0]):
        moments = Moment.objects.using(database()).filter(pk__in=id_list(moment_ids.tolist()))
        known |= {
            -row[0]: row[1:] for row in moments.values_list("pk", "start", *_ITEM, "category")
        }
    own = [known.get(pk, (0, None, "", 0, "")) for pk in items.items.ids.tolist()]
    by_entry, blank = {row[0]: row[5:] for row in rows}, [""] * len(schema.TEXT)
    terms = [by_entry.get(pk, blank) for pk in entry_ids.tolist()]
    fields = [Field.of([row[n].split() for row in terms]) for n in range(len(schema.TEXT))]
    return Records(
        np.array([row[0] for row in own], float),
        np.array([row[1] for row in own], float),
        np.array([LABEL_CODES[row[2]] for row in own], np.uint8),
        np.array([row[3] for row in own], float),
        Texts(len(terms), fields),
        text_rows,
        lambda wanted: np.array([row[4] in wanted for row in own], bool),
    )


def _entries() -> QuerySet[Entry]:
    return Entry.objects.using(database()).order_by("pk")


def _columns(rows: QuerySet[Any], *names: str) -> dict[str, list[Any]]:
    names = tuple(dict.fromkeys(names))
    found = list(rows.values_list(*names))
    return {name: list(map(itemgetter(n), found)) for n, name in enumerate(names)}


def _classes(entry_ids: Sequence[int], item_ids: list[int]) -> list[list[str]]:
    members = Membership.objects.using(database()).filter(entry__in=id_list(entry_ids))
    classes = defaultdict(list)
    for entry, moment, site_class in members.values_list("entry", "moment", "site_class"):
        classes[-moment if moment else entry].append(str(site_class))
    return [classes.get(pk, []) for pk in item_ids]


@lru_cache(maxsize=1024)
def _with_parent(path: str | None) -> list[str]:
    return list(dict.fromkeys([split(path)[0] or "", path])) if path else []


def _item_columns(column: dict[str, list[Any]]) -> dict[str, np.ndarray]:
    spaces, data, embedding_spaces, stored = (column[name] for name in _VECTOR)
    has_timbre = _is_in(spaces, load_space().id)
    is_embedded = _is_in(embedding_spaces, identity().space)
    embedded = embeddings(compress(stored, is_embedded))
    probability = np.array(column["probability"], float)
    return {
        schema.LABEL: np.array([LABEL_CODES[label] for label in column["label"]], np.uint8),
        "timbre": _with_blanks(timbres(compress(data, has_timbre)), has_timbre),
        "embedding": _with_blanks(embedded.vectors, is_embedded),
        "hubness": _with_blanks(embedded.hubness, is_embedded),
        schema.DURATION: np.array(column["duration"], float),
        schema.PROBABILITY: probability,
        schema.LIKELY: probability >= options().MOMENT_THRESHOLD,
        schema.HAS_TIMBRE: has_timbre,
        schema.HAS_EMBEDDING: is_embedded,
    }


def _is_in(spaces: Sequence[str | None], wanted: str) -> np.ndarray:
    return np.array([space == wanted != "" for space in spaces], bool)


def _with_blanks(values: np.ndarray, has_value: np.ndarray) -> np.ndarray:
    every = np.zeros((len(has_value), *values.shape[1:]), np.float32)
    every[has_value] = values
    return every
