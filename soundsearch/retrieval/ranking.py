"""What a query matches, and in what order: by relevance, a class's probability or downloads."""

from dataclasses import dataclass, field, replace

from classifier.search import scoring
from classifier.search.query import Mode
from classifier.segmentation.moments import LONG_SECONDS
from classifier.taxonomy import labels_in
from soundsearch.engines import Index, schema
from soundsearch.engines.base import Ranked
from soundsearch.engines.conditions import (
    EVERYTHING,
    NOTHING,
    Condition,
    Flag,
    Labels,
    Not,
    Order,
    Points,
    Range,
    Scored,
    all_of,
    any_of,
    by,
)
from soundsearch.retrieval import pieces
from soundsearch.retrieval.candidates import Gatherer
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.matching import Words, exact_name
from soundsearch.retrieval.relevance import IS_WHOLE, POPULARITY, Relevance, Scorer
from soundsearch.retrieval.similarity import Example
from soundsearch.retrieval.site_classes import Typed

# Scores are raised by this, which puts them above the many text matches that got none.
_SCORED = 10.0
_STEERING = 0.3
_SORTED_NEIGHBOURS, _LEAST_ALIKE = 1000, 0.55

_LIKELY = Flag(schema.LIKELY)
_LENGTH_KNOWN = (Points(1, Range(schema.DURATION)),)


@dataclass(frozen=True)
class Ranking:
    matches: Condition
    """Before any filter."""
    order: Order
    by_text: Condition = NOTHING
    by_sound: Condition = NOTHING
    """Which matches are there for their text, and which for their sound."""
    relevance: Relevance | None = None
    is_described: bool = False
    spans: dict[int, list[int]] = field(default_factory=dict)
    """For a moment's item, the neighbouring moments that are listed as one result with it."""
    named: Condition = NOTHING
    """The sounds that have the whole query as their name, and so lead the list."""
    goes_by: str = ""
    """The field that orders the list, if no score does."""

    def explanation(
        self, item_id: int, is_named: bool, similarity: float | None
    ) -> dict[str, float]:
        parts = (self.relevance and self.relevance.explanation(item_id)) or {}
        if similarity is not None:
            words = {"words": _STEERING * sum(parts.values())} if self.is_described else {}
            return {"similarity": similarity, **words}
        return {**parts, "name": _SCORED} if is_named else parts


def rank(
    criteria: Criteria, words: Words, gatherer: Gatherer, scope: Condition, is_by_example: bool
) -> Ranking:
    """`scope` says which kinds of item take part at all."""
    query, scorer = words.query, Scorer(words, gatherer)
    if query.mode is Mode.NOTHING:
        return Ranking(NOTHING, ())
    by_text = words.all if query.with_class_word else NOTHING
    if query.mode is Mode.BASELINE:
        return Ranking(
            all_of(words.all, _LIKELY, words.not_excluded),
            (_LENGTH_KNOWN, POPULARITY),
            by_text,
            goes_by=schema.DOWNLOADS,
        )
    if scorer.is_by_class:
        found = _by_class(scorer, scope)
    elif query.with_class_word:
        found = _by_relevance(criteria, scorer, scope, is_by_example)
    else:
        matches = all_of(_LIKELY, scorer.allowed(scope))
        found = Ranking(matches, (_LENGTH_KNOWN, POPULARITY), goes_by=schema.DOWNLOADS)
    if criteria.event or (criteria.kind and not query.typed):
        return replace(
            found,
            order=(by(schema.PROBABILITY),),
            goes_by=schema.PROBABILITY,
            by_sound=EVERYTHING if criteria.event else found.by_sound,
            relevance=found.relevance if is_by_example else None,
        )
    return found if is_by_example else _with_exact_name(found, criteria.query)


def _by_class(scorer: Scorer, scope: Condition) -> Ranking:
    """Roma's ranking: the text matches that have the class, most probable first."""
    words, query = scorer.words, scorer.words.query
    in_class = Labels(labels_in(query.heard or ""))
    if query.is_class_alone:
        order = ((Points(1, in_class, schema.PROBABILITY),), *scorer.rough_order)
        found = Ranking(any_of(in_class, words.all), order, words.all, in_class)
    else:  # The class itself is one of the filters.
        rest = words.matches(query.required)
        by_text = rest if query.required else NOTHING
        found = Ranking(rest, (by(schema.PROBABILITY),), by_text, EVERYTHING)
    matches = all_of(found.matches, _LIKELY)
    matches = all_of(matches, scorer.allowed(all_of(matches, scope)))
    return replace(found, matches=matches, goes_by=schema.PROBABILITY)


def _by_relevance(
    criteria: Criteria, scorer: Scorer, scope: Condition, is_by_example: bool
) -> Ranking:
    words, query = scorer.words, scorer.words.query
    in_class = Labels(labels_in(query.heard)) if query.heard else NOTHING
    # `knock` means a knock, once the encoder can tell that from the other impacts.
    is_heard_instead = scorer.vectors and not (query.required or query.is_class_alone)
    unheard = Not(Flag(schema.HAS_EMBEDDING)) if is_heard_instead else EVERYTHING
    by_class = [all_of(words.matches(query.required), in_class, unheard)] if query.heard else []
    matches = all_of(any_of(words.all, *by_class), _LIKELY)
    scope = all_of(scope, words.matches(query.demands))
    allowed = scorer.allowed(scope, pool := scorer.gather(scope, matches))
    # After a plus, or beside an example, words only choose among sounds that are wanted already.
    is_lenient = query.before_plus or is_by_example
    strictness = scoring.STRICT if criteria.sort else scoring.LENIENT if is_lenient else 0
    relevance = scorer.score(pool, strictness, allowed=allowed)
    relevance = relevance.with_recordings_first(criteria.shorter_than)
    items, scores = relevance.items, relevance.scores
    # Without the encoder, nothing can vouch for a text that lacks one of the words.
    has_words = scores.by_text & (bool(scorer.vectors) and not query.before_plus)
    has_words &= relevance.is_likely
    # A filter or an order goes by each piece's own length and class.
    filters = (criteria.min_duration, criteria.event, criteria.kind, criteria.site_classes)
    is_exact = is_by_example or any(filters) or "duration" in (criteria.sort or "")
    spans = pieces.joined(relevance, 0 if is_exact else min(criteria.shorter_than, LONG_SECONDS))
    by_text = words.matches(query.before_plus) if query.before_plus else words.all
    found = any_of(all_of(matches, allowed), items[scores.by_sound | has_words])
    return Ranking(
        all_of(found, *map(Not, pieces.absorbed(relevance, spans))),
        (_LENGTH_KNOWN, (items.with_scores(items.scores + _SCORED),), *scorer.rough_order),
        any_of(by_text, items[has_words]),
        any_of(in_class, items[scores.by_sound]),
        relevance,
        bool(scorer.vectors),
        spans,
    )


def _with_exact_name(found: Ranking, text: str) -> Ranking:
    """A title may read as operators or a class, as `Wind - no birds` does. It still comes first."""
    if not text.strip():
        return found
    named, to_the_letter = (all_of(each, IS_WHOLE) for each in exact_name(text))
    return replace(
        found,
        matches=any_of(found.matches, named),
        order=((Points(1, named), Points(1, to_the_letter)), *found.order),
        by_text=any_of(found.by_text, named),
        named=named,
    )


def by_example(
    found: Ranking, example: Example, index: Index, filters: Condition, count: int
) -> tuple[Scored, Order]:
    """The nearest matches with their similarity, and their order. Words steer that order."""
    near = index.vectors.nearest(all_of(found.matches, filters), example.query, count)
    items = [found.relevance.items] if found.relevance and found.is_described else []
    steering = (each.with_scores(_STEERING * each.scores) for each in items)
    return near, ((near, *steering), by(schema.ID, -1))


def with_class(found: Ranking, typed: Typed, index: Index, filters: Condition) -> Ranking:
    """After a plus, a class of the site's own orders the matches. Alone, it adds its members."""
    matches = found.matches if typed.is_filter else any_of(found.matches, typed.members)
    order = (typed.key(index, all_of(matches, filters)), *found.order)
    return replace(
        found, matches=matches, order=order, by_sound=any_of(found.by_sound, typed.members)
    )


def comparable(found: Ranking, example: Example) -> Ranking:
    matches = all_of(found.matches, Flag(schema.HAS_TIMBRE), example.others)
    return replace(found, matches=matches, by_sound=EVERYTHING, goes_by="")


def only_alike(found: Ranking, example: Example, gatherer: Gatherer) -> Ranking:
    """Everything is like the example to some degree, so a sort order needs a cut-off."""
    parts = gatherer.nearest(found.matches, example.query, _SORTED_NEIGHBOURS, _LEAST_ALIKE)
    return replace(found, matches=Ranked.union(parts).items)
