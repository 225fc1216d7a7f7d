"""The contract of an engine. `tests/cluster` runs it on OpenSearch too."""

import random
from functools import partial

import numpy as np
import pytest

from classifier.taxonomy import CLASS_NAMES
from soundsearch import relabel
from soundsearch.engines import conditions as c
from soundsearch.engines import follower, open_index, schema
from soundsearch.engines.base import Facet
from tests import oracle

WORDS = ["door", "dog", "oak", "rain", "old"]
LABELS = ["impact", "drip", "wind", "music"]
CLASSES, TAGS = Facet(schema.LABEL), Facet(schema.TAG, 9)


def add(library, draw):
    # Halves and quarters add up exactly, so ties are ties in every engine.
    title, tags = " ".join(draw.choices(WORDS, k=3)), draw.sample(WORDS, draw.randrange(3))
    is_long = draw.random() < 0.3
    sound = library.add(
        title,
        draw.choice(LABELS),
        draw.choice([0.25, 0.5, 0.75]),
        duration=60 if is_long else draw.choice([0.5, 2, 8]),
        tags=tags,
        downloads=draw.randrange(3),
    )
    if is_long:
        starts = range(0, 10 * draw.randrange(1, 6), 10)
        moments = [(s, s + 2, draw.choice(LABELS[:3]), draw.choice([0.25, 0.75])) for s in starts]
        library.add_moments(sound, *moments)
    return sound


def condition(draw, items, depth=2):
    some, field = draw.sample(items, 8), draw.choice(schema.TEXT[:2])
    pair = tuple(draw.sample(WORDS, 2))
    simple = [
        c.Has(draw.choice([field, schema.TAG]), tuple(draw.sample([*WORDS, "none"], 2))),
        c.Phrase(field, tuple(draw.choices(WORDS, k=2))),
        c.any_of(*map(partial(draw.choice([c.Has, c.Phrase]), values=pair), schema.TEXT)),
        c.Prefix(schema.WORDS, draw.choice(["do", "o", "x"])),
        c.Range(schema.DURATION, *draw.choice([(2, 8), (8, np.inf), (-np.inf, 2)])),
        c.Flag(draw.choice([schema.MOMENT, schema.LIKELY])),
        c.Labels(tuple(draw.sample(LABELS, 2))),
        c.Among.of([item["entry"] for item in some]),
        c.Scored(np.array([item["id"] for item in some]), np.arange(8) / 4),
    ]
    if not depth or draw.random() < 0.25:
        return draw.choice(simple)
    parts = [condition(draw, items, depth - 1) for _ in range(draw.randrange(4))]
    return draw.choice([c.all_of(*parts), c.any_of(*parts), c.Not(c.any_of(*parts))])


def order(draw, items):
    def part():
        when = draw.choice([c.EVERYTHING, condition(draw, items, 1)])
        times = draw.choice([None, None, schema.PROBABILITY, schema.DOWNLOADS])
        is_scores = isinstance(when, c.Scored) and not times
        return when if is_scores else c.Points(draw.choice([1, 1, 2, -1, 0.5]), when, times)

    return tuple(tuple(part() for _ in range(draw.randrange(4))) for _ in range(draw.randrange(4)))


def check(draw, rounds=30):
    items = oracle.items()
    for _ in range(rounds):
        searcher = open_index(patient=True).items
        wanted, keys, size = condition(draw, items), order(draw, items), draw.choice([3, 200])
        found = [item for item in items if oracle.matches(item, wanted)]
        mark, by_id = condition(draw, items, 1), {item["id"]: item for item in found}
        ranked = searcher.top(wanted, keys, size, marks=[mark]).result()
        ids = ranked.items.ids.tolist()
        assert ids == oracle.top(found, keys)[:size]
        first = [sum(oracle.worth(by_id[pk], part) for part in keys[0]) for pk in ids if keys]
        assert not keys or ranked.items.scores.tolist() == first
        assert ranked.marks[:, 0].tolist() == [oracle.matches(by_id[pk], mark) for pk in ids]
        assert searcher.size(wanted, 20).result() == min(len(found), 20)
        counted = searcher.count(wanted, [CLASSES, TAGS], exact=True).result()
        assert counted.total.count == oracle.count(found)
        assert counts(counted.facets[CLASSES]) == oracle.by_class(found, CLASS_NAMES)
        assert counts(counted.facets[TAGS]) == oracle.by_value(found, "tag")
        for tag, bucket in counted.facets[TAGS].items():
            assert bucket.witness in {item["entry"] for item in found if tag in item["tag"]}
        entries, every = searcher.entries(wanted, 10).result(), {item["entry"] for item in found}
        assert len(set(entries.tolist()) & every) == len(entries) == min(len(every), 11)


def counts(buckets):
    return {name: bucket.count for name, bucket in buckets.items()}


@pytest.mark.parametrize("seed", [1, 2])
def test_it_answers_as_brute_force_does_when_new_when_changed_and_when_rebuilt(library, seed):
    draw = random.Random(seed)
    sounds = [add(library, draw) for _ in range(30)]
    check(draw)
    follower().rebuild()
    for sound in sounds[:4]:
        sound.delete()
    for sound in sounds[4:9]:
        library.retitle(sound, "old rain")
        relabel(sound, "wind")
    for sound in sounds[9:13]:
        library.add_moments(sound, (0, 0.4, "drip", 0.75))
    for _ in range(4):
        add(library, draw)
    check(draw)
    follower().rebuild()
    check(draw)


def test_many_matches_are_estimated_and_a_rare_class_is_exact(library, monkeypatch):
    for number in range(90):
        library.add("Door", "wind" if number % 3 else "impact", tags=["oak"])
    library.add("Door", "drip")
    for engine in ("embedded", "opensearch"):
        monkeypatch.setattr(f"soundsearch.engines.{engine}.counting.SAMPLE", 44)
        monkeypatch.setattr(f"soundsearch.engines.{engine}.counting.RARE_CLASS", 3)
    found = open_index(patient=True).items.count(c.EVERYTHING, [CLASSES, TAGS]).result()
    classes, tags = counts(found.facets[CLASSES]), counts(found.facets[TAGS])
    assert [classes["impact"], classes["wind"], tags["oak"]] == pytest.approx([30, 60, 90], abs=15)
    assert (found.total.count, classes["drip"], found.is_exact) == (91, 1, False)


def test_words_are_found_by_their_start_and_by_their_spelling(library):
    for title in ("rain", "rain roof", "rail", "train", "a.b*"):
        library.add(title)
    searcher, begun = open_index(patient=True).items, Facet(schema.WORDS, 5, start="rai")
    assert sorted(searcher.words_from("rai").result()) == ["rail", "rain"]
    assert list(searcher.count(c.EVERYTHING, [begun]).result().facets[begun]) == ["rain", "rail"]
    assert not searcher.words_from('.*"<@').result()
    assert sorted(searcher.near_words("raim", 1)) == ["rail", "rain"]
    assert searcher.near_words("rian", 1) == ["rain"]
