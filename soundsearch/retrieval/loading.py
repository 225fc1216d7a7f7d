"""Make a page from an engine's answer and the host's rows."""

from dataclasses import replace

from classifier.search.query import Mode, Query
from soundsearch.engines.index import Count
from soundsearch.engines.plan import Answer, Plan
from soundsearch.retrieval import planning, site_classes
from soundsearch.retrieval.criteria import Criteria, has_categories
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.parsing import Parsed
from soundsearch.retrieval.resolving import Resolved
from soundsearch.retrieval.results import Result, load_results
from soundsearch.retrieval.similarity import Example
from soundsearch.sources import fields, get_source
from soundsearch.text.vocabulary import CLASSES


def load(
    criteria: Criteria,
    parsed: Parsed,
    example: Example | None,
    resolved: Resolved,
    plan: Plan,
    answer: Answer,
) -> Page:
    hits, typed, spelling = answer.hits, parsed.site_class, resolved.spelling
    if parsed.published:
        own = site_classes.names_by_item([hit.entry_id for hit in hits])
        hits = [replace(hit, site_classes=tuple(own.get(hit.item_id, ()))) for hit in hits]
    total = answer.totals.get(planning.TOTAL, Count(0, approximate=True))
    if total.approximate:  # The list proves this many, and it shows when it has come to its end.
        is_all = answer.ranked < plan.depth
        total = Count(answer.ranked if is_all else max(total.value, answer.ranked), True)
    facets = {name: _facet(name, answer, parsed) for name in criteria.facets if criteria.counts}
    return Page(
        [_explained(result, plan) for result in load_results(hits)],
        total,
        answer.totals.get(planning.LONGER, Count(0)),
        _classes(answer) if criteria.counts else {},
        criteria,
        _as_reported(resolved.words.query, criteria.event),
        has_next=answer.ranked > plan.end,
        facets={name: counts for name, (counts, _) in facets.items()},
        labels={name: labels for name, (_, labels) in facets.items()},
        corrected=spelling.corrected,
        alternative=spelling.alternative,
        site_class=typed.name if typed and typed.is_filter else None,
        unknown_words=tuple(token.typed for token in spelling.unknown),
        is_described=bool(plan.scoring and plan.description.vectors),
        marks={"more": example.more, "less": example.less} if example else {},
        by_example=bool(example),
        is_by_probability=_goes_by_probability(plan) and not plan.sort,
        example=example.result if example else None,
    )


def _classes(answer: Answer) -> dict[str, Count]:
    found = answer.facets[planning.CLASSES] | {"": answer.totals[planning.ANY_CLASS]}
    return dict.fromkeys(CLASSES, Count(0)) | found


def _facet(name: str, answer: Answer, parsed: Parsed) -> tuple[dict[str, Count], dict[str, str]]:
    """The counts under the values that a filter takes, commonest first, and their labels."""
    indexed = answer.facets.get(name, {})
    if name == "category" and has_categories():
        tree = parsed.tree
        values = {path: tree.shortest(path) for path in indexed if tree.find(path) == [path]}
        return {v: indexed[path] for path, v in values.items()}, {v: p for p, v in values.items()}
    if name == site_classes.PARAMETER:
        names = {str(pk): title for pk, title in parsed.published.items()}
        indexed = {names[pk]: count for pk, count in indexed.items() if pk in names}
    counts: dict[str, Count] = {}
    labels = {}
    for value, count in indexed.items():
        key, label = fields.key_and_label(value)
        # While a renamed pack is being indexed again, its key has two labels.
        before = counts.get(key, Count(0))
        counts[key], labels[key] = replace(count, value=before.value + count.value), label
    return dict(sorted(counts.items(), key=lambda item: -item[1].value)), labels


def _as_reported(query: Query, event: str | None) -> Query:
    """The `event` parameter is reported as if the query had named it."""
    if not event or query.mode is Mode.NOTHING:
        return query
    if query.mode is Mode.BASELINE:
        return replace(query, heard=event)
    is_blend = query.mode is Mode.BLENDED and query.heard != event
    return query if is_blend else replace(query, mode=Mode.CLASS, heard=event)


def _explained(result: Result, plan: Plan) -> Result:
    """An order that computes no score goes by one of the result's own numbers."""
    if result.explanation is None or plan.is_by_score or plan.example:
        return result
    if _goes_by_probability(plan):
        own = {"probability": result.probability or 0.0}
    else:
        own = {"downloads": float(get_source().downloads(result.sound))}
    return replace(result, explanation=result.explanation | own)


def _goes_by_probability(plan: Plan) -> bool:
    return not (plan.is_by_score or plan.example or plan.order == planning.BY_POPULARITY)
