"""Search files by their names and their sound, as the site searches its sounds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from classifier.encoder.embeddings import Embeddings
from classifier.search import bm25, scoring, ucs, words
from classifier.search.query import Query, Token
from classifier.search.terms import Terms, choices
from classifier.search.word_vectors import WordVectors


class Match(NamedTuple):
    row: int
    score: float
    matched: str
    """`text`, `sound` or `both`."""


def search(
    query: Query,
    names: Sequence[str],
    embeddings: Embeddings,
    embed: Callable[[str], np.ndarray],
    word_vectors: WordVectors | None,
) -> list[Match]:
    """The best first."""
    terms = Terms(query)
    everything = _candidates(names, embeddings, word_vectors)

    def has(tokens: Sequence[Token]) -> np.ndarray:
        found = np.ones(len(names), bool)
        for choice in choices(tokens):
            found &= np.any([everything.texts.frequencies(terms.of(t)) for t in choice], axis=0)
        return found

    alternatives = terms.alternatives()
    vectors = [embed(each.description) if each.description else None for each in alternatives]
    wanted = [vector for vector in vectors if vector is not None]
    is_out, is_denied = np.zeros((2, len(names)), bool)
    for token in query.excluded:
        denies = everything.texts.frequencies(terms.denial(token)) > 0
        is_out |= has([token]) & ~denies
        is_denied |= denies
    for each in terms.exclusions():
        unwanted = scoring.Evidence(bm25.score(everything.texts, each), embed(each.description))
        is_out |= scoring.sounds_excluded(everything, wanted, [unwanted]) & ~is_denied
    rows = np.flatnonzero(has(query.demands))

    candidates = _candidates([names[row] for row in rows.tolist()], embeddings[rows], word_vectors)
    evidence = []
    for each, vector in zip(alternatives, vectors, strict=True):
        counts = [int(np.sum(everything.texts.frequencies(term) > 0)) for term in each.terms]
        text = bm25.score(candidates.texts, each, counts)
        evidence.append(scoring.Evidence(text, vector, each.is_english))
    strictness = scoring.LENIENT * bool(query.before_plus)
    scores = scoring.score(candidates, evidence, 0, strictness, is_out[rows])
    by_text = (has(query.with_class_word) & ~is_out)[rows]
    by_text |= scores.by_text & (not query.before_plus)
    return [
        Match(int(rows[n]), float(scores.total[n]), reason)
        for n in np.argsort(-scores.total, kind="stable")
        if (reason := scoring.matched(by_text[n], scores.by_sound[n]))
    ]


def _candidates(
    names: Sequence[str], embeddings: Embeddings, word_vectors: WordVectors | None
) -> scoring.Candidates:
    count = len(names)
    blank = bm25.Field.of([[]] * count)
    titles = bm25.Field.of([words.index_terms([ucs.spelt_out(name)]) for name in names])
    texts = bm25.Texts(count, [blank, titles, blank])
    return scoring.Candidates(
        texts, np.arange(count), embeddings, np.zeros(count, bool), np.zeros(count), word_vectors
    )
