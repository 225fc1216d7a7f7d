"""The encoder hears a few seconds at a time. Join the moments that are pieces of one sound."""

from dataclasses import dataclass

import numpy as np

from soundsearch.engines import schema
from soundsearch.engines.conditions import EVERYTHING, Condition, Not
from soundsearch.engines.relevance import Relevance

_WIDEST_GAP = 0.5
_LEAST_COSINE = 0.7
"""A neighbour that is no result itself is still the same sound if its embedding is this near."""


@dataclass(frozen=True)
class Spans:
    pieces: dict[int, tuple[int, ...]]
    """From the item that is listed to the ids of all the moments of its sound, in time order."""
    listed: Condition = EVERYTHING
    """Everything but the pieces that another one stands for."""


def joined(relevance: Relevance, longest: float) -> Spans:
    """Each span grows from its best piece, and stays shorter than `longest` seconds."""
    ids, scores, pieces, absorbed = relevance.items.ids, relevance.scores, {}, []
    for rows in _by_recording(relevance):
        is_free = [True] * len(rows)
        by_score = np.argsort(-scores.total[rows], kind="stable")
        heads = by_score[scores.by_sound[rows][by_score]].tolist()
        for _ in range(schema.RESULTS_A_RECORDING):
            if (head := next((n for n in heads if is_free[n]), None)) is None:
                break
            if len(run := _run_around(head, rows, is_free, relevance, longest)) > 1:
                pieces[int(ids[rows[head]])] = tuple((-ids[rows[run]]).tolist())
                absorbed += [rows[place] for place in run if place != head]
    return Spans(pieces, Not(relevance.items[np.array(absorbed)]) if absorbed else EVERYTHING)


def _by_recording(relevance: Relevance) -> list[np.ndarray]:
    """The rows of each recording's moments, in time order, if one is a result and two touch."""
    candidates, records = relevance.pool.candidates, relevance.pool.records
    rows = np.flatnonzero(candidates.is_moment)
    starts, durations = records.starts[rows], records.durations[rows]
    order = np.lexsort([durations, starts, candidates.recordings[rows]])
    rows, starts, ends = rows[order], starts[order], (starts + durations)[order]
    owners = candidates.recordings[rows]
    touches = (owners[1:] == owners[:-1]) & (starts[1:] - ends[:-1] <= _WIDEST_GAP)
    wanted = np.intersect1d(owners[1:][touches], owners[relevance.scores.by_sound[rows]])
    bounds = zip(owners.searchsorted(wanted), owners.searchsorted(wanted, "right"), strict=True)
    return [rows[first:last] for first, last in bounds]


def _run_around(
    head: int, rows: np.ndarray, is_free: list[bool], relevance: Relevance, longest: float
) -> list[int]:
    """The places in `rows` that join the head. It takes them out of `is_free`."""
    records, vectors = relevance.pool.records, relevance.pool.candidates.embeddings.vectors[rows]
    starts = records.starts[rows].tolist()
    ends = (records.starts[rows] + records.durations[rows]).tolist()
    is_same = relevance.scores.by_sound[rows] | (vectors @ vectors[head] >= _LEAST_COSINE)
    run, start, end, is_free[head] = [head], starts[head], ends[head], False
    for step in (1, -1):
        place = head + step
        while 0 <= place < len(rows) and is_free[place] and is_same[place]:
            gap = max(starts[place] - end, start - ends[place])
            wider = min(start, starts[place]), max(end, ends[place])
            if gap > _WIDEST_GAP or wider[1] - wider[0] >= longest:
                break
            (start, end), is_free[place] = wider, False
            run.append(place)
            place += step
    return sorted(run)
