"""The index's settings and fields, and a batch of entries as documents."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from classifier.taxonomy import LABELS
from soundsearch.engines import schema
from soundsearch.engines.documents import Batch

VERSION = 3
CROWDED = "crowded"
"""Its recording has more items than a list may show."""
ALL_TEXT = "all_terms"
"""Every text field at once, which takes a third of the clauses."""
WINDOW = 10_000
"""The most hits in one answer."""

_OWN = (schema.ID, schema.DURATION, schema.PROBABILITY, schema.WITHIN, *schema.FLAGS)
_SOUNDS_A_SHARD = 2_000_000


def definition(sounds: int) -> dict[str, Any]:
    numbers = (schema.DURATION, schema.PROBABILITY, schema.WITHIN, *schema.number_fields())
    kinds = {
        "keyword": (*schema.keyword_fields(), *schema.OF_ITEMS, schema.LABEL),
        "long": (schema.ID,),
        "integer": (schema.ENTRY,),  # A bitmap filter takes no other type.
        "double": numbers,
        "boolean": (*schema.FLAGS, CROWDED),
    }
    fields: dict[str, Any] = {n: {"type": kind} for kind, names in kinds.items() for n in names}
    # The terms are made in Python. A text field only adds their positions, for phrases.
    text = {"type": "text", "analyzer": "whitespace", "norms": False}
    texts = {ALL_TEXT: text} | dict.fromkeys(schema.TEXT, text | {"copy_to": ALL_TEXT})
    return {
        "settings": {
            "number_of_shards": 1 + sounds // _SOUNDS_A_SHARD,
            "auto_expand_replicas": "0-1",
            "max_result_window": WINDOW,
            "max_inner_result_window": WINDOW,
            "refresh_interval": -1,
        },
        "mappings": {"dynamic": False, "properties": fields | texts},
    }


def documents_of(batch: Batch) -> Iterator[dict[str, Any]]:
    keywords = {name: values.rows() for name, values in batch.keywords.items()}
    of_items, owners = {n: keywords.pop(n) for n in schema.OF_ITEMS}, batch.of_items["owner"]
    shared: dict[str, Any] = {name: values.tolist() for name, values in batch.of_entries.items()}
    shared |= keywords | {name: list(map(" ".join, keywords[name])) for name in schema.TEXT}
    shared[CROWDED] = (np.bincount(owners) > schema.RESULTS_A_RECORDING).tolist()
    own: dict[str, Any] = {name: batch.of_items[name].tolist() for name in _OWN} | of_items
    own[schema.LABEL] = np.array(("", *LABELS))[batch.of_items[schema.LABEL]].tolist()
    for item, owner in enumerate(owners.tolist()):
        fields = {name: values[owner] for name, values in shared.items()}
        fields |= {name: values[item] for name, values in own.items()}
        yield {n: v for n, v in fields.items() if not isinstance(v, float) or math.isfinite(v)}
