"""Carry out a plan on any back end: score the candidates, then list and count the results."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from classifier.search import scoring
from classifier.segmentation.moments import LONG_SECONDS
from soundsearch.engines import pieces, relevance, schema
from soundsearch.engines.base import Facet, Pending, Ranked
from soundsearch.engines.conditions import (
    EVERYTHING,
    NOTHING,
    Condition,
    Has,
    Order,
    Points,
    Scored,
    all_of,
    any_of,
    by,
)
from soundsearch.engines.index import EXACT, Count, Counts, Index
from soundsearch.engines.plan import Answer, Hit, Plan

_RAISED = 10.0
"""Scores are raised by this, which puts them above the many matches that were not scored."""
_STEERING = 0.3
"""What the words' score is worth beside the likeness to an example."""
_NEIGHBOURS, _LEAST_ALIKE, _MOST_NEIGHBOURS = 1000, 0.55, 80_000
_SUREST = 3000


@dataclass(frozen=True)
class _Results:
    """Before the filters, and with every piece of a moment on its own."""

    matches: Condition
    by_text: Condition
    by_sound: Condition
    scored: relevance.Relevance | None = None
    spans: pieces.Spans = field(default_factory=lambda: pieces.Spans({}))


def execute(index: Index, plan: Plan) -> Answer:
    found = _results(index, plan)
    if plan.example and plan.sort:
        found = replace(found, matches=_alike(index, plan, found.matches))
    asked = _count(index, plan, found)
    listed = all_of(found.matches, found.spans.listed, plan.filters)
    marks = (found.by_text, found.by_sound, plan.named if plan.explain else NOTHING)
    if plan.example:
        near, ranked = _by_example(index, plan, found, listed, marks)
    else:
        order = _order(index, plan, found, listed)
        near, ranked = None, index.listed(listed, order, plan.depth, plan.group, marks)
    hits = _hits(plan, found, ranked[plan.start : plan.end], near)
    if plan.group and plan.counts:
        hits = _with_group_sizes(index, hits, listed, plan.group)
    counts = {each: each.result() for each in set(asked.values())}
    if found.scored and not all(each.total.approximate for each in counts.values()):
        # Any candidate can move the cut-off a little, and with it an exact count.
        index.rely_on(found.scored.pool.ranked.entries)
    return Answer(
        hits,
        len(ranked),
        {name: counts[each].total for name, each in asked.items()},
        {name: counts[asked[name]].facets[c.facet] for name, c in plan.counts.items() if c.facet},
    )


def _results(index: Index, plan: Plan) -> _Results:
    """The plan's matches, with what scoring adds and without what the query leaves out."""
    description, how = plan.description, plan.scoring
    always = any_of(plan.named, plan.members)
    if how is None:
        allowed = relevance.allowed(index, description, plan.matches)
        return _Results(any_of(all_of(plan.matches, allowed), always), plan.by_text, plan.by_sound)
    pool = relevance.gather(index, description, how, plan.matches)
    scored = relevance.score(pool, description, how)
    scores = scoring.with_recordings_first(pool.candidates, scored.scores, how.shorter_than)
    scored = replace(scored, scores=scores)
    by_text = scores.by_text & scored.is_likely & how.lists_some_words
    longest = min(how.shorter_than, LONG_SECONDS)
    added = scored.items[by_text | scores.by_sound]
    return _Results(
        any_of(all_of(plan.matches, scored.allowed), added, always),
        any_of(plan.by_text, scored.items[by_text]),
        any_of(plan.by_sound, scored.items[scores.by_sound]),
        scored,
        pieces.joined(scored, longest) if plan.joins_pieces else pieces.Spans({}),
    )


def _order(index: Index, plan: Plan, found: _Results, listed: Condition) -> Order:
    surest: Order = ()
    if plan.surest:
        members, query = plan.surest
        near = [index.nearest(all_of(listed, members), query, _SUREST).result()] if query else []
        surest = ((Points(1, members), *(_raised(each.items) for each in near)),)
    by_score = ((_raised(found.scored.items),),) if found.scored and plan.is_by_score else ()
    return (*plan.sort, *surest, *plan.lead, *by_score, *plan.order)


def _raised(items: Scored) -> Scored:
    return items.with_scores(items.scores + _RAISED)


def _alike(index: Index, plan: Plan, matches: Condition) -> Condition:
    """Everything is like the example to some degree, so a list that is sorted needs a cut-off."""
    assert plan.example
    query = replace(plan.example, least=_LEAST_ALIKE)
    parts = relevance.with_filtered(
        lambda condition: index.nearest(condition, query, _NEIGHBOURS), matches, plan.filters
    )
    return Ranked.union([part.result() for part in parts]).items


def _by_example(
    index: Index, plan: Plan, found: _Results, listed: Condition, marks: tuple[Condition, ...]
) -> tuple[Scored, Ranked]:
    """It takes more and more neighbours, until enough of them can be listed."""
    assert plan.example
    scored = [found.scored.items] if found.scored and plan.description.vectors else []
    steering = [items.with_scores(_STEERING * items.scores) for items in scored]
    # Words and sort orders rearrange the neighbours, so every page must start from the same ones.
    count = max(2 * plan.depth + 20, _NEIGHBOURS if steering or plan.sort else 0)
    while True:
        near = index.nearest(listed, plan.example, count).result().items
        order = (*plan.sort, (near, *steering), by(schema.ID, -1))
        ranked = index.listed(near, order, plan.depth, plan.group, marks)
        if len(ranked) == plan.depth or len(near) < count or count > _MOST_NEIGHBOURS:
            return near, ranked
        count *= 8


def _count(index: Index, plan: Plan, found: _Results) -> dict[str, Pending[Counts]]:
    """Counts of the same items share one question."""
    names = defaultdict(list)
    for name, counting in plan.counts.items():
        joined = found.spans.listed if counting.joins_pieces else EVERYTHING
        names[all_of(found.matches, joined, counting.filters)].append(name)
    asked: dict[str, Pending[Counts]] = {}
    for condition, own in names.items():
        facets = [facet for name in own if (facet := plan.counts[name].facet)]
        asked |= dict.fromkeys(own, index.count(condition, facets, plan.group))
    return asked


def _hits(plan: Plan, found: _Results, page: Ranked, near: Scored | None) -> list[Hit]:
    similarities = dict(zip(near.ids.tolist(), near.scores.tolist(), strict=True)) if near else {}
    columns = (page.items.ids, page.entries, page.groups, page.marks)
    hits = []
    for pk, entry, group, marks in zip(*map(np.ndarray.tolist, columns), strict=True):
        by_text, by_sound, is_named = marks
        similarity = similarities.get(pk)
        hits.append(
            Hit(
                entry,
                -pk if pk < 0 else None,
                None if similarity is None else max(1 - similarity, 0),
                scoring.matched(by_text, by_sound),
                pieces=found.spans.pieces.get(pk, ()),
                explanation=_explanation(plan, found, pk, is_named, similarity),
                group=group or None,
            )
        )
    return hits


def _explanation(
    plan: Plan, found: _Results, item_id: int, is_named: bool, similarity: float | None
) -> dict[str, float] | None:
    if not plan.explain:
        return None
    parts = found.scored.explanation(item_id) if found.scored else {}
    if similarity is not None:
        words = (
            {"words": _STEERING * sum(parts.values())} if parts and plan.description.vectors else {}
        )
        return {"similarity": similarity, **words}
    return (parts if plan.is_by_score else {}) | ({"name": _RAISED} if is_named else {})


def _with_group_sizes(index: Index, hits: list[Hit], listed: Condition, field: str) -> list[Hit]:
    def sizes_of(groups: tuple[str, ...], exact_up_to: int) -> dict[str, Count]:
        facet, members = Facet(field, len(groups)), all_of(listed, Has(field, groups))
        counts = index.count(members, [facet], exact_up_to=exact_up_to, sampled=False)
        return counts.result().facets[facet]

    groups = tuple(hit.group for hit in hits if hit.group)
    sizes = sizes_of(groups, EXACT) if groups else {}
    # Together the groups may be too many to count exactly, although each is small.
    small = {g: size.value for g, size in sizes.items() if size.approximate and size.value <= EXACT}
    sizes |= sizes_of(tuple(small), sum(small.values())) if small else {}
    others = {group: size.value - 1 for group, size in sizes.items()}
    return [replace(hit, others_in_group=others.get(hit.group or "", 0)) for hit in hits]
