"""Decide what a search matches, in what order, and what it counts."""

from dataclasses import replace

from classifier.categories.tree import MAX_CATEGORIES
from classifier.search import scoring
from classifier.search.query import Mode
from classifier.taxonomy import labels_in
from soundsearch.engines import schema
from soundsearch.engines.base import Facet
from soundsearch.engines.conditions import (
    EVERYTHING,
    IS_LIKELY,
    IS_MOMENT,
    IS_WHOLE,
    NOTHING,
    Flag,
    Labels,
    Not,
    Points,
    Range,
    all_of,
    any_of,
    by,
)
from soundsearch.engines.plan import Counting, Plan, Scoring
from soundsearch.retrieval.criteria import MAX_RESULTS, Criteria, facet_fields, group_fields
from soundsearch.retrieval.descriptions import categories_named, is_by_class
from soundsearch.retrieval.filters import CLASS, LENGTH, MOMENTS, Filters, filters_of, sort_order
from soundsearch.retrieval.matching import Words, exact_name
from soundsearch.retrieval.parsing import Parsed
from soundsearch.retrieval.resolving import Resolved
from soundsearch.retrieval.similarity import Example

FACET_VALUES = 10
TOTAL, LONGER, CLASSES, ANY_CLASS = "the total", "the longer", "the classes", "any class"
"""The names of a plan's counts. The others are its facets' names, which have no space."""

_LENGTH_KNOWN = (Points(1, Range(schema.DURATION)),)
# A moment comes after the whole sounds that match as well.
_POPULARITY = (
    Points(1, IS_WHOLE, schema.DOWNLOADS),
    Points(1, IS_MOMENT, schema.PROBABILITY),
    Points(-2, IS_MOMENT),
)
BY_POPULARITY, BY_PROBABILITY = (_LENGTH_KNOWN, _POPULARITY), (by(schema.PROBABILITY),)


def plan_of(
    criteria: Criteria, parsed: Parsed, resolved: Resolved, example: Example | None
) -> Plan:
    query, site_class = resolved.words.query, parsed.site_class
    filters = filters_of(criteria, query.heard if query.is_class_filter else None, parsed)
    plan = _ranking(criteria, resolved, filters, bool(example))
    if plan.scoring:
        named = categories_named(resolved.description, parsed.tree)
        plan = replace(plan, scoring=replace(plan.scoring, categories=named))
    if site_class:
        plan = replace(
            plan,
            members=NOTHING if site_class.is_filter else site_class.members,
            surest=(site_class.members, site_class.direction()),
            by_sound=any_of(plan.by_sound, site_class.members),
        )
    if example:
        plan = replace(plan, example=example.query, by_sound=EVERYTHING)
        filters = Filters(filters, comparable=all_of(Flag(schema.HAS_TIMBRE), example.others))
    elif query.mode not in (Mode.NOTHING, Mode.BASELINE):
        plan = _with_exact_name(plan, resolved.spelling.corrected or criteria.query)
    end, group = (
        min(criteria.offset + criteria.size, MAX_RESULTS),
        group_fields().get(criteria.group or ""),
    )
    return replace(
        plan,
        description=resolved.description,
        sort=sort_order(criteria.sort),
        filters=filters.without(),
        group=group,
        counts=_counts(criteria, filters, group, bool(parsed.published)) if criteria.counts else {},
        start=criteria.offset,
        end=end,
        depth=min(end + 1, MAX_RESULTS),  # One more result tells whether another page follows.
        explain=criteria.explain,
    )


def _ranking(criteria: Criteria, resolved: Resolved, filters: Filters, is_by_example: bool) -> Plan:
    words, query = resolved.words, resolved.words.query
    if query.mode is Mode.NOTHING:
        return Plan(NOTHING)
    if is_by_class(words):
        plan = _by_class(words)
    elif query.with_class_word and query.mode is not Mode.BASELINE:
        plan = _by_relevance(criteria, resolved, filters, is_by_example)
    else:
        plan = Plan(words.all, BY_POPULARITY, by_text=words.all if query.required else NOTHING)
    plan = replace(plan, matches=all_of(plan.matches, IS_LIKELY, filters[MOMENTS]))
    if query.mode is not Mode.BASELINE and (criteria.event or (criteria.kind and not query.typed)):
        by_sound = EVERYTHING if criteria.event else plan.by_sound
        return replace(plan, order=BY_PROBABILITY, lead=(), is_by_score=False, by_sound=by_sound)
    return plan


def _by_class(words: Words) -> Plan:
    """Roma's ranking: the text matches that have the class, most probable first."""
    query = words.query
    if query.is_class_alone:
        in_class = Labels(labels_in(query.heard or ""))
        order = ((Points(1, in_class, schema.PROBABILITY),), words.prominence(), _POPULARITY)
        return Plan(any_of(in_class, words.all), order, by_text=words.all, by_sound=in_class)
    rest = words.matches(query.required)  # The class itself is one of the filters.
    by_text = rest if query.required else NOTHING
    return Plan(rest, BY_PROBABILITY, by_text=by_text, by_sound=EVERYTHING)


def _by_relevance(
    criteria: Criteria, resolved: Resolved, filters: Filters, is_by_example: bool
) -> Plan:
    words, query, has_vectors = (
        resolved.words,
        resolved.words.query,
        bool(resolved.description.vectors),
    )
    labels = labels_in(query.heard) if query.heard else ()
    in_class = Labels(labels) if labels else NOTHING
    # `knock` means a knock and not any impact, for the sounds that the encoder can tell apart.
    is_specific = has_vectors and not (query.required or query.is_class_alone)
    unembedded = Not(Flag(schema.HAS_EMBEDDING)) if is_specific else EVERYTHING
    by_class = [all_of(words.matches(query.required), in_class, unembedded)] if labels else []
    # After a plus, or beside an example, words only choose among sounds that are wanted already.
    is_lenient = query.before_plus or is_by_example
    how = Scoring(
        all_of(filters[MOMENTS], words.matches(query.demands)),
        (words.prominence(), _POPULARITY),
        resolved.rare_words if has_vectors else NOTHING,
        filters.without(MOMENTS, *([LENGTH] if criteria.max_duration is None else [])),
        labels,
        scoring.STRICT if criteria.sort else scoring.LENIENT if is_lenient else 0,
        # Without the encoder, nothing can vouch for a text that lacks one of the words.
        has_vectors and not query.before_plus,
        criteria.shorter_than,
    )
    # These filters and this order go by each piece's own length and class.
    by_piece: tuple[object, ...] = (
        criteria.min_duration,
        criteria.event,
        criteria.kind,
        criteria.site_class,
        criteria.category,
    )
    return Plan(
        any_of(words.all, *by_class),
        how.text_order,
        scoring=how,
        is_by_score=True,
        joins_pieces=not (is_by_example or any(by_piece) or "duration" in (criteria.sort or "")),
        lead=(_LENGTH_KNOWN,),
        by_text=words.matches(query.before_plus) if query.before_plus else words.all,
        by_sound=in_class,
    )


def _with_exact_name(plan: Plan, text: str) -> Plan:
    """A title may read as operators or a class, as `Wind - no birds` does. It still comes first."""
    if not text.strip():
        return plan
    named, to_the_letter = (all_of(each, IS_WHOLE) for each in exact_name(text))
    lead = ((Points(1, named), Points(1, to_the_letter)), *plan.lead)
    return replace(plan, named=named, lead=lead, by_text=any_of(plan.by_text, named))


def _counts(
    criteria: Criteria, filters: Filters, group: str | None, has_site_classes: bool
) -> dict[str, Counting]:
    """Each count is the number of results that choosing its value would give."""
    found = {
        TOTAL: Counting(filters.without()),
        CLASSES: Counting(filters.without(CLASS), Facet(schema.LABEL, group=group), False),
        ANY_CLASS: Counting(filters.without(CLASS)),
    }
    if LENGTH in filters:
        found[LONGER] = Counting(all_of(filters.without(LENGTH), Not(filters[LENGTH])))
    for name, field in facet_fields().items():
        if name in criteria.facets and (field != schema.CLASS or has_site_classes):
            # A further value of a host's field widens the search, so its own filter is left out.
            others = (
                filters.without() if field in (schema.TAG, schema.CLASS) else filters.without(name)
            )
            size = 2 * MAX_CATEGORIES if field == schema.CATEGORY else FACET_VALUES
            # Each value of the grouped field is one result, so its sounds are counted instead.
            facet = Facet(field, size, None if name == criteria.group else group)
            found[name] = Counting(others, facet, field not in schema.OF_ITEMS)
    return found
