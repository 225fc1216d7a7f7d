"""What the app knows of each sound, for a site to feed to an index of its own."""

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from classifier.categories.tree import split
from classifier.encoder.embeddings import query_row
from classifier.search import words
from classifier.taxonomy import event_of, kind_of
from soundsearch.engines.cursor import Cursor
from soundsearch.engines.documents import BATCH, every_batch_of_ids
from soundsearch.models import HALVES, Change, Entry, changes, database, sound_key, unpacked
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list
from soundsearch.retrieval import descriptions, site_classes
from soundsearch.retrieval.criteria import MAX_QUERY_LENGTH
from soundsearch.retrieval.errors import SearchError

Record = dict[str, Any]


def export(since: str | None = None) -> Iterator[Record]:
    """A record for each sound, hidden ones too, or for each that changed after the cursor `since`.

    The last record holds the next cursor. One that is too old raises `SearchError`.
    """
    entries = Entry.objects.using(database()).order_by("pk")
    if since is None:
        if not Change.objects.using(database()).exists():
            changes.record([None])  # A cursor needs a row to point at.
        place = Cursor.now()
        for ids in every_batch_of_ids():
            yield from _records(entries, ids)
    else:
        place = _decoded(since)
        if place.news(1) is None:
            raise SearchError("since", "The cursor is too old. Export everything again.")
        for news in place.catch_up(BATCH):
            gone = {sound_key(key) for _, key, _ in news.changes if key} - {None}
            # The key may have come back since.
            gone -= set(entries.filter(sound__in=gone).values_list("sound", flat=True))
            yield from ({"id": key, "deleted": True} for key in sorted(gone))
            yield from _records(entries, news.entry_ids)
            place = news.cursor
    state = json.dumps([identity().space, asdict(place)]).encode()
    yield {"cursor": base64.urlsafe_b64encode(state).decode()}


def query_vector(text: str) -> list[float] | None:
    """Its dot product with a sound's `vector` is their score. None without the encoder."""
    vector = descriptions.vector_of(words.fold(text[:MAX_QUERY_LENGTH]))
    return None if vector is None else query_row(vector)


def _decoded(cursor: str) -> Cursor:
    try:
        space, data = json.loads(base64.urlsafe_b64decode(cursor))
        place = Cursor.from_json(data)
    except (ValueError, TypeError, KeyError) as error:
        raise SearchError("since", "That is not a cursor that an export gave.") from error
    if space != identity().space:
        raise SearchError("since", "The encoder has changed. Export everything again.")
    return place


def _records(entries: QuerySet[Entry], ids: Sequence[int]) -> Iterator[Record]:
    classes, space = site_classes.names_by_item(ids), identity().space or None
    columns = (
        "pk",
        "sound",
        "state",
        "label",
        "probability",
        "category",
        "vector__embedding_space",
    )
    guesses = ("prediction__kind_probabilities", "prediction__event_probabilities")
    rows = entries.filter(pk__in=id_list(ids)).values_list(*columns, "vector__embedding", *guesses)
    for pk, key, state, label, probability, path, own_space, embedding, kinds, events in rows:
        yield {
            "id": key,
            "state": state,
            "kind": kind_of(label) if label else None,
            "event": event_of(label) if label else None,
            "probability": probability if label else None,
            "category": split(path or "")[1],
            "category_parent": split(path or "")[0],
            "kind_probabilities": kinds,
            "event_probabilities": events,
            "site_classes": classes.get(pk, []),
            "vector": unpacked(embedding, HALVES).astype(float).round(5).tolist()
            if space and own_space == space
            else None,
        }
