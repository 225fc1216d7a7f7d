"""Seeded property tests of the query parser and the ranking."""

import math

from hypothesis import given
from hypothesis import strategies as st

from classifier.search.variants import same
from classifier.search.words import index_terms
from classifier.taxonomy import LABELS
from soundsearch import search
from soundsearch.retrieval.parsing import parse
from tests.app.conftest import API, PAGE

PIECES = ["door", "slam", "impact", "wind", "solid", "the", "雨", "5.1", "hi-hat", "AND", "é", "ß"]
PIECES += [" no ", " without ", " NOT ", " OR ", " or ", " but ", ","]
PIECES += list("+-\"' *:()\\%_&|!<>")
QUERIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=10).map("".join)
SENSIBLE = st.lists(
    st.sampled_from(["door", "slam", "+", "impact", "solid", "-gate", "wood"]), max_size=3
)


@given(st.text(max_size=60) | QUERIES)
def test_a_word_finds_a_title_that_is_that_word(text):
    for word in text.split():
        for token in parse(word, baseline=True).required:
            spellings = ({stem for phrase in each for stem in phrase} for each in same(token.text))
            assert (
                token.field or token.quoted or any(s <= set(index_terms([word])) for s in spellings)
            )


def test_no_query_gives_an_error(library, client):
    library.add("door slam", "impact")

    @given(QUERIES, st.sampled_from([API, PAGE]), st.sampled_from(["content", "text"]))
    def check(query, url, ranking):
        status = client.get(url, {"query": query, "ranking": ranking}).status_code
        assert status == (400 if "\0" in query else 200)

    check()


def test_pages_neither_skip_nor_repeat_and_agree_with_the_count(library):
    for n in range(14):
        title = ["door", "door slam", "gate slam", "wood door"][n % 4]
        tags, duration = [[], ["door"], ["wood", "slam"]][n % 3], [1, 30, None][n % 5 % 3]
        sound = library.add(
            title, LABELS[n % 3], 0.5 + n % 2 / 4, tags=tags, duration=duration, downloads=n % 2
        )
        if duration == 30:
            library.add_moments(sound, *((t, t + 1, LABELS[t % 2], 0.75) for t in range(8)))

    @given(
        SENSIBLE.map(" ".join),
        st.integers(2, 7),
        st.sampled_from(["content", "text"]),
        st.sampled_from([None, 0.5, math.inf]),
    )
    def check(query, size, ranking, max_duration):
        filters = {"ranking": ranking, "max_duration": max_duration}
        whole = search(query, page_size=150, **filters)
        numbers = range(1, math.ceil(whole.count / size) + 1)
        paged = [
            r.reference for n in numbers for r in search(query, page=n, page_size=size, **filters)
        ]
        assert paged == [result.reference for result in whole]
        assert len(set(paged)) == whole.count

    check()
