"""Make sense of words that no visible sound has: half words, and misspelt ones.

A word is first taken as it was typed. It is replaced only if neither text nor sound finds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from classifier.search import lexicon, words
from classifier.search.bm25 import TextScores
from classifier.search.query import Mode, Token, written
from classifier.search.scoring import LEAST_SIMILARITY
from classifier.search.word_vectors import is_title_word
from soundsearch.engines import relevance, schema
from soundsearch.engines.base import Facet, VectorQuery
from soundsearch.engines.conditions import EVERYTHING, IS_WHOLE, Condition, Has, Prefix, all_of
from soundsearch.engines.index import Index
from soundsearch.engines.plan import Scoring
from soundsearch.retrieval.descriptions import describe
from soundsearch.retrieval.matching import Words, exact_name
from soundsearch.retrieval.parsing import parse
from soundsearch.text.vocabulary import CLASSES

_SHORTEST_HALF, _SHORTEST_MISSPELT, _SHORTEST_WITH_TWO_MISTAKES = 3, 4, 8
_MOST_WORDS, _NEIGHBOURS = 8, 200
_EXACT_UP_TO = 200
"""Words are ranked by exact counts, if they have no more sounds than this."""


@dataclass(frozen=True)
class Spelling:
    unknown: tuple[Token, ...] = ()
    """The words that no visible sound has."""
    corrected: str | None = None
    """Another query, to search for in place of the typed one."""
    alternative: str | None = None
    """Another query, only to offer."""

    def followed_by(self, text: str) -> "Spelling":
        queries = (each and each + text for each in (self.corrected, self.alternative))
        return Spelling(self.unknown, *queries)


@dataclass(frozen=True)
class Speller:
    words: Words
    index: Index
    by_sound: bool = True
    """False where the text must have every word, as before a class of the site's own."""

    def check(self, text: str, is_found: bool) -> Spelling:
        """`is_found` is true if a text is known to have all the words."""
        query = self.words.query
        tokens = [*query.with_class_word, *query.excluded][:_MOST_WORDS]
        plain = [t for t in tokens if t.is_plain and t.text.isalpha() and t is not query.class_word]
        has_match = is_found or not plain or self._finds(self.words.matches(query.required))
        suspects = [token for token in plain if token.excluded or not has_match]
        if not suspects or self._finds(exact_name(text)[0]):
            return Spelling()
        unknown = [token for token in suspects if not self._finds(self.words.has(token))]
        sure: dict[Token, str] = {}
        offered: dict[Token, str] = {}
        for token in suspects:
            word, is_sure = self._other_reading(token, token in unknown)
            if word:
                (sure if is_sure else offered)[token] = word
        wanted = tuple(token for token in unknown if not token.excluded)
        offers = (self._with({token: word}) for token, word in offered.items() if not sure)
        useful = (each for each in offers if each and self._has_text_match(each))
        return Spelling(wanted, self._with(sure), next(useful, None))

    def _other_reading(self, token: Token, is_unknown: bool) -> tuple[str | None, bool]:
        """What else the word may mean, and whether to search for that without asking."""
        query, word = self.words.query, words.fold(token.text)
        is_english = is_unknown and lexicon.is_english(word)
        if token.after_plus and is_unknown and not is_english and (name := _class_near(word)):
            return name, True
        others = [each for each in query.required if each is not token]
        is_before_class = query.mode is Mode.CLASS and not token.excluded
        may_match_sound = self.by_sound and not (is_before_class or token in query.demands)
        # The box completes the last word, from the sounds that have all the others.
        is_last = token is query.typed[-1] and not token.after_or
        context = [*others, *filter(None, [query.class_word])]
        is_in_context = is_last and bool(context) and not token.excluded
        whole = self._completion(word, self.words.matches(context)) if is_in_context else None
        if is_unknown and not whole and len(word) >= _SHORTEST_HALF and not (is_english and others):
            whole = self._completion(word, EVERYTHING)
            # Nothing but the word itself says that `fan` is the start of `fandango`.
            if whole and is_title_word(word):
                return whole, False
        if whole:
            is_found_by_sound = (
                may_match_sound
                and lexicon.is_english(word)
                and self._best_similarity(word) is not None
            )
            return whole, not is_found_by_sound
        if not is_unknown or len(word) < _SHORTEST_MISSPELT:
            return None, False
        if (better := next(self._corrections(word, is_english), None)) is None:
            return None, False
        if is_english:
            return better, False
        # A word that the dictionary lacks may still be a sound, as `ribbit` is.
        typed = self._best_similarity(word) if may_match_sound else None
        return better, typed is None or typed < (self._best_similarity(better) or -np.inf)

    def _completion(self, start: str, context: Condition) -> str | None:
        found = completions(self.index, context, start, 1)
        return found[0] if found and found[0] != start else None

    def _corrections(self, word: str, is_english: bool) -> Iterator[str]:
        """The library's own words come first. Another word must find something by its sound."""
        edits = 2 if len(word) >= _SHORTEST_WITH_TWO_MISTAKES and not is_english else 1
        best = self._nearest_own(word, edits)
        if best and OSA.distance(word, best) == 1:
            yield best
        for each in [] if is_english else lexicon.near_words(word)[:2]:
            if self._best_similarity(each) is not None:
                yield each
        yield from filter(None, [best])

    def _nearest_own(self, word: str, edits: int) -> str | None:
        """Of the visible sounds' words, the nearest, and of those the commonest."""
        near = self.index.items.near_words(word, edits)
        for distance in range(edits + 1):
            if own := tuple(each for each in near if OSA.distance(word, each) == distance):
                counts = {
                    w: self.index.frequency(Has(schema.WORDS, (w,)), _EXACT_UP_TO) for w in own
                }
                totals = {each: count.result() for each, count in counts.items()}
                if totals[best := max(sorted(totals), key=totals.__getitem__)]:
                    return best
        return None

    def _best_similarity(self, word: str) -> float | None:
        """The best similarity of a visible sound, if the word finds any by their sound alone."""
        description = describe(Words.of(parse(word, literal=True)))
        for vector in description.vectors:
            query = VectorQuery.of_words(vector, LEAST_SIMILARITY)
            near = self.index.nearest(EVERYTHING, query, _NEIGHBOURS).result()
            no_text = TextScores.of_relevance(np.zeros(len(near)))
            found = relevance.score(
                relevance.Pool(self.index, near), description, Scoring(), no_text
            )
            if len(best := near[found.scores.by_sound][:1]):
                self.index.rely_on(best.entries)
                return float(best.items.scores[0])
        return None

    def _finds(self, condition: Condition) -> bool:
        return self.index.frequency(condition).result() > 0

    def _has_text_match(self, text: str) -> bool:
        return self._finds(Words.of(query := parse(text)).matches(query.required))

    def _with(self, replacements: dict[Token, str]) -> str | None:
        tokens = [
            replace(token, typed=word.join(token.typed.rsplit(token.text, 1)))
            if (word := replacements.get(token))
            else token
            for token in self.words.query.typed
        ]
        return written(tokens, with_plus=True) if replacements else None


def completions(
    index: Index, context: Condition, start: str, count: int, field: str = schema.WORDS
) -> list[str]:
    """The commonest words that begin so, among the visible sounds that match `context`."""
    facet, begun = Facet(field, count, start=start), all_of(context, Prefix(field, start), IS_WHOLE)
    return list(index.count(begun, [facet], exact_up_to=_EXACT_UP_TO).result().facets[facet])


def _class_near(word: str) -> str | None:
    edits = 2 if len(word) >= _SHORTEST_WITH_TWO_MISTAKES else int(len(word) >= _SHORTEST_MISSPELT)
    near = process.extractOne(word, list(CLASSES), scorer=OSA.distance, score_cutoff=edits)
    return str(near[0]) if near else None
