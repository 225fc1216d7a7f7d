"""The encoder hears a few seconds at a time. Join the moments that are pieces of one sound."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from soundsearch.engines import schema
from soundsearch.engines.conditions import Condition
from soundsearch.models import Moment
from soundsearch.models.lookups import id_list
from soundsearch.retrieval.relevance import Relevance

_WIDEST_GAP = 0.5
_LEAST_COSINE = 0.7
"""A neighbour that is no result itself is still the same sound if its embedding is this near."""

Spans = dict[int, list[int]]
"""From the item that is listed to all the items of its sound, in time order."""


class _Piece(NamedTuple):
    start: float
    end: float
    row: int


def joined(relevance: Relevance, longest: float) -> Spans:
    """Each span grows from its best piece, and stays shorter than `longest` seconds."""
    ids, total, spans = relevance.items.ids, relevance.scores.total, {}
    for pieces in _by_recording(relevance) if longest else ():
        is_free = [True] * len(pieces)
        heads = (n for n, piece in enumerate(pieces) if relevance.scores.by_sound[piece.row])
        ranked = sorted(heads, key=lambda n: -total[pieces[n].row])
        for _ in range(schema.RESULTS_A_RECORDING):
            if (head := next((n for n in ranked if is_free[n]), None)) is None:
                break
            if len(run := _run_around(head, pieces, is_free, relevance, longest)) > 1:
                spans[int(ids[pieces[head].row])] = [int(ids[piece.row]) for piece in run]
    return spans


def absorbed(relevance: Relevance, spans: Spans) -> list[Condition]:
    """The pieces that are no results of their own any more, if there are any."""
    others = [pk for head, run in spans.items() for pk in run if pk != head]
    return [relevance.items[np.isin(relevance.items.ids, others)]] if others else []


def _by_recording(relevance: Relevance) -> list[list[_Piece]]:
    """The moments of each recording that has several candidates and a result, in time order."""
    recordings, is_moment = relevance.candidates.recordings, relevance.candidates.is_moment
    has_result = np.isin(recordings, recordings[is_moment & relevance.scores.by_sound])
    has_several = np.bincount(recordings, is_moment)[recordings] > 1
    if not len(rows := np.flatnonzero(is_moment & has_result & has_several)):
        return []
    row_of = dict(zip((-relevance.items.ids[rows]).tolist(), rows.tolist(), strict=True))
    found = defaultdict(list)
    stored = Moment.objects.filter(pk__in=id_list(row_of)).values_list(
        "entry", "start", "end", "pk"
    )
    for entry, start, end, pk in stored:
        found[entry].append(_Piece(start, end, row_of[pk]))
    return list(map(sorted, found.values()))


def _run_around(
    head: int, pieces: list[_Piece], is_free: list[bool], relevance: Relevance, longest: float
) -> list[_Piece]:
    """It takes the pieces that it returns out of `is_free`."""
    embeddings, is_result = relevance.candidates.places[:, :-1], relevance.scores.by_sound
    start, end, own = pieces[head]
    run, is_free[head] = [pieces[head]], False
    for step in (1, -1):
        place = head + step
        while 0 <= place < len(pieces) and is_free[place]:
            piece = pieces[place]
            is_near = piece.start - end <= _WIDEST_GAP and start - piece.end <= _WIDEST_GAP
            is_same = (
                is_result[piece.row] or embeddings[piece.row] @ embeddings[own] >= _LEAST_COSINE
            )
            if not (
                is_near and is_same and max(end, piece.end) - min(start, piece.start) < longest
            ):
                break
            start, end, is_free[place] = min(start, piece.start), max(end, piece.end), False
            run.append(piece)
            place += step
    return sorted(run)
