"""Queries as people really type them."""

import pytest
from django.core.paginator import Paginator

import soundsearch
from soundsearch import search, suggest
from tests.app.conftest import API, link, shown
from tests.library import titles

FINDS = {
    "F#2": ["Bass F#2"],
    "F2": ["Bass F2"],
    "strings A major": ["Strings A major"],
    "owl OR goat": ["Goat bleat", "Owl hoot"],
    "rain drop": ["Raindrop"],
    "snow": ["Snowstorm"],
    "ticktock": ["Clock tick tock"],
    "tick tock": ["Clock tick tock"],
    "SOS": ["S.O.S. in morse"],
    "snare 2": ["Snare 02"],
    "كلب": ["كَلْب"],
    "fire works": ["fireworks_3.ogg"],
    "wolves": ["Wolf"],
    "gate squeak": ["squeaky-gate-1.ogg"],
    "sound of an owl": ["Owl hoot"],
    "goat sound effect": ["Goat bleat"],
    "motorc": ["Motorcycle"],
    "motor*": ["Motorcycle"],
    "motorcicle": ["Motorcycle"],
    "tag:bird": ["Owl hoot"],
}


def test_each_kind_of_query_finds_its_sounds_and_no_others(library):
    for title in {"Strings C major", "Snare 12", *(t for each in FINDS.values() for t in each)}:
        library.add(title, tags=["bird"] * (title == "Owl hoot"))
    assert {query: sorted(titles(search(query))) for query in FINDS} == FINDS


def test_a_correction_is_announced_and_literal_makes_none(library, visit):
    library.add("Motorcycle")
    assert search("motorcicle").corrected == "motorcycle"
    assert "motorcycle" in visit(query="motorcicle").text
    assert search("motorcicle", literal=True).count == 0


def test_what_only_hidden_sounds_have_is_never_suggested_corrected_to_or_counted(library, client):
    library.add("Zebra", tags=["zoo"])
    library.hide(library.add("Zeppelin", tags=["zoo", "secret"]))
    assert suggest("ze") == ["zebra"]
    assert client.get("/find/api/suggest/?query=ze").json() == {"suggestions": ["zebra"]}
    assert (search("zepelin").corrected, search("zepp").count) == (None, 0)
    facets = client.get(API, {"q": "zoo", "facets": "tag"}).json()["facets"]
    assert facets == {"tag": [{"value": "zoo", "count": 1}]}


def test_a_class_word_hides_no_text_match_and_a_minus_excludes_the_class(library, client):
    library.add("Wind and water", "ripple")
    library.add("Water", "splash")
    library.add("Gust", "wind")
    assert titles(search("wind")) == ["Gust", "Wind and water"]
    assert titles(search("water -splash")) == ["Wind and water"]
    assert client.get(API, {"query": "splash", "event": "splash"}).json()["count"] == 1


def test_any_word_can_have_synonyms(library, configure):
    library.add("Automobile")
    configure(SYNONYMS={"car": ["automobile"]})
    assert titles(search("car")) == ["Automobile"]


@pytest.mark.parametrize(
    ("parameters", "reason", "way_on"),
    [
        ({"query": "door qwzx"}, "No sound has the word “qwzx”", "Search for “door”"),
        ({"query": "door + qwzx"}, "“qwzx” is not a class", "Search for “door”"),
        ({"query": "door", "tag": "oak"}, "hides 1 match", "Remove it"),
        ({"query": "door", "max_duration": 0.5}, "1 match is 0.5 s or longer", "Show any length"),
        ({"query": "door", "page": 4}, "past the last", "Go to the last page"),
    ],
)
def test_an_empty_page_gives_the_reason_and_a_way_on(library, visit, parameters, reason, way_on):
    library.add("Door")
    page = visit(**parameters)
    assert reason in page.text
    assert shown(visit(link(page, way_on))) == ["Door"]


def test_a_host_can_page_narrow_and_load_the_results(library):
    sounds = [library.add("door", "impact", 0.9 - n / 10) for n in range(5)]
    keys = [sound.pk for sound in sounds]
    pages = Paginator(soundsearch.Results("door + impact"), 2)
    assert (pages.num_pages, [result.id for result in pages.page(2)]) == (3, keys[2:4])
    page = search("door + impact", within=library.model.objects.exclude(pk=keys[0]))
    assert (page.count, page.ids, list(page.queryset())) == (4, keys[1:], sounds[1:])
