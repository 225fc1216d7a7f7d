"""Ranking by text, and how a query is read. `tests/clap` has what needs the encoder."""

import pytest

from soundsearch import rerank, search, suggest
from soundsearch.retrieval.parsing import parse
from tests.app.conftest import API, hidden_fields, link, shown
from tests.library import titles


def test_a_word_counts_for_less_among_many_tags(library):
    library.add("Loop", tags=["rain", *(f"tag{n}" for n in range(200))], downloads=900)
    library.add("Rain on roof")
    assert titles(search("rain")) == ["Rain on roof", "Loop"]


def test_a_rare_word_counts_for_more(library):
    for number in range(8):
        library.add(f"Old {number}")
    library.add("Old", description="A zither")
    library.add("Zither", description="An old one")
    assert titles(search("zither old")) == ["Zither", "Old"]


def test_hidden_sounds_change_no_score(library):
    library.add("Oak door", tags=["old"])
    library.add("Old door", tags=["oak", "hall"])

    def scores():
        return {r.title: r.explanation for r in search("old oak door", explain=True)}

    before = scores()
    for _ in range(5):
        library.hide(library.add("Oak"))
    assert scores() == before
    assert len(before) == 2


@pytest.mark.parametrize(
    ("query", "words", "excluded"),
    [
        ("rain -thunder", "rain", ["thunder"]),
        ("rain without thunder", "rain", ["thunder"]),
        ("rain NOT thunder", "rain", ["thunder"]),
        ("birds but not crows", "birds", ["crows"]),
        ("street with no car horns or sirens", "street", ["car horns", "sirens"]),
        ("animals except dogs, cats", "animals", ["dogs", "cats"]),
        ("birds (no crows)", "birds", ["crows"]),
        ("storm without any thunder", "storm", ["thunder"]),
        ("No Way Out", "No Way Out", []),
        ("symphony no 5", "symphony no 5", []),
        ("voice saying no", "voice saying no", []),
        ('"rain without thunder"', "rain without thunder", []),
    ],
)
def test_how_a_negation_is_read(query, words, excluded):
    found = parse(query)
    wanted = " ".join(token.text for token in found.typed if not token.excluded)
    assert (wanted, [token.text for token in found.excluded]) == (words, excluded)


def test_an_exclusion_is_announced_and_spares_a_text_that_denies_the_thing(library, client, visit):
    for title in ("Rain and thunder", "Rain, no thunder", "Rain, thunderstorm", "Soft rain"):
        library.add(title)
    answer = client.get(API, {"query": "rain without thunder"}).json()
    assert sorted(r["title"] for r in answer["results"]) == ["Rain, no thunder", "Soft rain"]
    assert answer["reading"]["excluded"] == ["thunder"]
    assert "Without thunder" in visit(query="rain without thunder").text


@pytest.mark.parametrize("title", ["No Way Out", "Man Without Name", "Wind - not birds"])
def test_a_title_that_reads_as_operators_comes_first(library, title):
    for each in (title, "Man", "Wind", "Way out"):
        library.add(each, "wind", 0.9 - (each == title) / 2)
    assert titles(search(title))[0] == title


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("This Is Not a Love Song", "This Is Not a Love Song (live)"),
        ("Life Without the Sun", "Life Without the Sun 02"),
        ("rain -thunder", "Rain, no wind or thunder"),
        ("rain -thunder", "Rain without any thunder"),
    ],
)
def test_a_text_with_the_negation_is_not_excluded(library, query, title):
    library.add(title)
    assert titles(search(query)) == [title]


def test_every_choice_is_scored(library):
    animals = ["dog", "cat", "cow", "pig", "hen", "owl"]
    for animal in animals:
        library.add(f"Big {animal}")
    page = search(" OR ".join(animals), explain=True)
    assert (len(page), len({result.explanation["text"] for result in page})) == (6, 1)


def test_hidden_sounds_do_not_choose_the_completion(library):
    for title in ("Explosion 1", "Explosion 2", "Explorer"):
        library.add(title)
    for _ in range(4):
        library.hide(library.add("Explorer"))
    assert search("expl").corrected == "explosion"


def test_choices_go_before_a_class(library):
    for title, label, probability in [("Door", "impact", 0.6), ("Glass", "impact", 0.8)]:
        library.add(title, label, probability)
    library.add("Glass", "pour")
    library.add("Hammer", "impact")
    assert titles(search("door OR glass + impact")) == ["Glass", "Door"]


@pytest.mark.parametrize(("word", "other"), [("bell", "Belly rumble"), ("part", "Party crowd")])
def test_a_word_does_not_match_a_longer_one(library, word, other):
    library.add(other)
    assert (search(word).count, search(word).alternative) == (0, other.split()[0].lower())
    library.add(f"{word} 1")
    assert titles(search(word)) == [f"{word} 1"]


def test_a_half_word_finds_what_its_completion_finds(library):
    for title in ("Explosion", "Dog bark", "Iron bar", "Rain on a roof", "Rolling ball"):
        library.add(title, tags=["dog"] * title.startswith("Dog"))
    for half, whole in {"expl": "explosion", "dog bar": "dog bark", "tag:do": "tag:dog"}.items():
        assert suggest(half)[0] == whole
        assert half.startswith("tag") or titles(search(half)) == titles(search(whole)) != []
    assert suggest("rain on a ro") == ["rain on a roof"]


def test_a_real_word_is_only_offered_another_reading(library, visit):
    library.add("River")
    page = search("riser")
    assert (page.count, page.corrected, page.alternative) == (0, None, "river")
    assert shown(visit(link(visit(query="riser"), "river"))) == ["River"]


def test_a_correction_can_be_declined_for_one_query(library, visit):
    library.add("Motorcycle")
    declined = visit(link(visit(query="motorcicle"), "Search for motorcicle instead"))
    assert (shown(declined), "Did you mean motorcycle" in declined.text) == ([], True)
    carried = hidden_fields(declined.select_one("#ss-search"))
    assert shown(visit(query="motorcykle", **carried)) == ["Motorcycle"]


def test_the_parts_of_the_scores_add_up_to_the_order(library, client, visit):
    library.add("Gate", description="Beside an oak door")
    library.add("Big oak door", "impact", 0.8, tags=["oak"])
    library.add("Door of oak")
    assert client.get(API, {"query": "oak door"}).json()["results"][0]["explanation"] is None
    results = client.get(API, {"query": "oak door", "explain": 1}).json()["results"]
    totals = [sum(result["explanation"].values()) for result in results]
    assert totals[0] > totals[1] > totals[2] > 0
    assert search("door + impact", explain=True)[0].explanation == {"probability": 0.8}
    assert len(visit(query="oak door", explain=1).select(".ss-explanation")) == 3


def test_rerank_reads_exclusions_as_search_does(library):
    crow, lark = library.add("Birds, crow"), library.add("Birds, lark")
    assert rerank([crow, lark], "birds but not crows") == [lark, crow]
