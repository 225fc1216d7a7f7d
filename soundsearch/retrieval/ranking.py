"""What a query matches, and in what order."""

from dataclasses import dataclass, replace

from classifier.encoder.ranking import FINAL_CUT_OFF
from classifier.taxonomy import labels_in
from soundsearch.engines import Index, schema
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
from soundsearch.retrieval import descriptions
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.query import Mode, Reading
from soundsearch.retrieval.similarity import Example
from soundsearch.retrieval.site_classes import Typed
from soundsearch.retrieval.visibility import Viewer
from soundsearch.retrieval.words import Words, exact_name, without

# In a blend, having every word is worth this much probability. So a sound that has the words and
# sounds right comes first, then one that clearly sounds right, then one that only has the words.
_WORDS_WORTH, _RELEVANCE_WORTH = 0.7, 0.15
_CLASS_WORTH = 0.1
# Scores by sound are raised by this, which puts them above the text matches that got none. One
# that has no embedding yet stands where a doubtful result would.
_SCORED, _NOT_EMBEDDED = 10.0, FINAL_CUT_OFF
# After a plus, or beside an example, words only choose among sounds that are wanted already.
_LENIENCY, _STEERING = 0.12, 0.4

_LIKELY, _MOMENT = Flag(schema.LIKELY), Flag(schema.MOMENT)
_LENGTH_KNOWN = (Points(1, Range(schema.DURATION)),)
# A moment comes after the whole sounds that match as well.
_POPULAR = (
    Points(1, Not(_MOMENT), schema.DOWNLOADS),
    Points(1, _MOMENT, schema.PROBABILITY),
    Points(-2, _MOMENT),
)


@dataclass(frozen=True)
class Ranking:
    matches: Condition
    """Before any filter."""
    order: Order
    by_text: Condition = NOTHING
    by_sound: Condition = NOTHING
    """Which matches are there for their text, and which for their sound."""
    heard: descriptions.Heard | None = None


def rank(
    criteria: Criteria,
    reading: Reading,
    words: Words,
    index: Index,
    viewer: Viewer,
    filters: Condition,
    example: Example | None,
) -> Ranking:
    """By example, `order` only adds to the similarity; see `by_example`."""
    scope = without(reading.excluded, literal=criteria.literal or reading.mode is Mode.BASELINE)
    found = _by_words(criteria, reading, words)
    found = replace(found, matches=all_of(found.matches, _LIKELY, scope))
    if _is_described(criteria, reading):
        found = _with_sound(found, reading, words, index, viewer, scope, filters, bool(example))
    is_class_wanted = criteria.event or (criteria.kind and not reading.typed)
    if is_class_wanted and reading.mode is not Mode.BASELINE:
        return replace(found, order=(by(schema.PROBABILITY),))
    if example or reading.mode is Mode.BASELINE or not criteria.query.strip():
        return found
    # A title may read as operators or a class, as `Wind - no birds` does. It is still found.
    named, lead = exact_name(criteria.query)
    return replace(
        found,
        matches=any_of(found.matches, all_of(named, _LIKELY)),
        order=(lead, *found.order),
        by_text=any_of(found.by_text, named),
    )


def by_example(
    found: Ranking, example: Example, index: Index, filters: Condition, count: int
) -> tuple[Scored, Order]:
    """The nearest matches with their similarity, and their order. Words steer that order."""
    near = index.vectors.nearest(all_of(found.matches, filters), example.query, count)
    steering = (
        [found.heard.scored.with_scores(_STEERING * found.heard.scored.scores)]
        if found.heard
        else []
    )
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
    return replace(found, matches=matches, by_sound=EVERYTHING)


def _by_words(criteria: Criteria, reading: Reading, words: Words) -> Ranking:
    said, in_class = words.matches(), Labels(labels_in(reading.heard or "other"))
    by_text = said if words.tokens else NOTHING
    relevance = (_LENGTH_KNOWN, words.relevance(), _POPULAR)
    if reading.mode is Mode.NOTHING:
        return Ranking(NOTHING, ())
    if reading.mode is Mode.BASELINE:
        return Ranking(said, (_LENGTH_KNOWN, _POPULAR), by_text)
    if reading.mode is Mode.TEXT:
        return Ranking(said, relevance, by_text, EVERYTHING if criteria.event else NOTHING)
    probability = Points(1, in_class, schema.PROBABILITY)
    if reading.is_class_alone:
        order = ((probability,), *relevance[1:])
        return Ranking(any_of(in_class, said), order, said, in_class)
    rest = words.matches(reading.required)
    if reading.mode is Mode.CLASS:
        by_text = rest if reading.required else NOTHING
        return Ranking(rest, (by(schema.PROBABILITY),), by_text, EVERYTHING)
    most = sum(points.weight for points in relevance[1] if isinstance(points, Points))
    blend = (
        probability,
        # A recording's words say nothing for a moment of it that sounds like something else.
        Points(_WORDS_WORTH, all_of(said, any_of(Not(_MOMENT), in_class))),
        *(
            replace(p, weight=p.weight * _RELEVANCE_WORTH / most)
            for p in relevance[1]
            if isinstance(p, Points)
        ),
    )
    matches = all_of(rest, any_of(in_class, said))
    return Ranking(matches, (_LENGTH_KNOWN, blend), said, in_class)


def _is_described(criteria: Criteria, reading: Reading) -> bool:
    return not criteria.literal and reading.mode in (Mode.TEXT, Mode.BLENDED)


def _with_sound(
    found: Ranking,
    reading: Reading,
    words: Words,
    index: Index,
    viewer: Viewer,
    scope: Condition,
    filters: Condition,
    is_by_example: bool,
) -> Ranking:
    """Add what sounds like the words, and rank everything by text and sound together."""
    # Phrases, fields and whatever stands before a plus remain demands on the text.
    demands = [t for t in words.tokens if not t.is_free or t in reading.before_plus]
    if any(token.after_or for token in words.tokens) and demands:
        return found
    described = [token for token in words.tokens if token not in demands]
    heard = descriptions.hear(
        descriptions.descriptions_of([t for t in reading.typed if t not in words.half_words])
        if described
        else [],
        index,
        viewer,
        scope=all_of(words.matches(demands), scope),
        said=words.matches(),
        each_word=[words.has(token) for token in described],
        filters=filters,
        leniency=_LENIENCY if reading.before_plus or is_by_example else 0,
    )
    if heard is None:
        return found
    key: list[Points | Scored] = [
        heard.scored.with_scores(heard.scored.scores + _SCORED),
        Points(_SCORED + _NOT_EMBEDDED, Not(Flag(schema.HAS_EMBEDDING))),
    ]
    matches, by_sound = found.matches, any_of(found.by_sound, heard.accepted)
    if reading.heard:
        key.append(Points(_CLASS_WORTH, Labels(labels_in(reading.heard)), schema.PROBABILITY))
    if reading.heard and not reading.required:
        # `knock` means a knock, once the encoder can tell that from the other impacts.
        is_unheard = all_of(matches, Not(Flag(schema.HAS_EMBEDDING)))
        matches = any_of(all_of(words.matches(), _LIKELY, scope), is_unheard)
    order = (_LENGTH_KNOWN, tuple(key), *found.order[1:])
    by_text = words.matches(reading.before_plus) if reading.before_plus else found.by_text
    return Ranking(any_of(matches, heard.accepted), order, by_text, by_sound, heard)
