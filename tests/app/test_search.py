import math

import pytest

from soundsearch import search
from soundsearch.retrieval import SearchError
from tests.library import titles


@pytest.fixture
def doors(library):
    library.add("Front door", "impact", 0.9, downloads=1)
    library.add("Cellar door", "impact", 0.6, downloads=5)
    library.add("Door slam", "impact", 0.5, downloads=3)
    library.add("Door slam impact remix", "music", 0.99, downloads=9)
    library.add("Creaky door", "scraping", 0.8)
    library.add("Hammer", "impact", 0.95)
    library.add("Barn door all day", "impact", 0.97, duration=20)


@pytest.mark.parametrize(
    ("query", "filters"),
    [
        ("door + impact", {}),
        ("DOORS+Impacts", {}),
        ("door + slam", {}),
        ("impact + door", {}),
        ("door", {"event": "impact"}),
    ],
)
def test_a_word_and_a_class_give_that_class_by_falling_probability(doors, query, filters):
    page = search(query, **filters)
    assert titles(page) == ["Front door", "Cellar door", "Door slam"]
    assert [result.probability for result in page] == [0.9, 0.6, 0.5]
    assert (page.count, page.longer.value) == (3, 1)


def test_free_text_blends_sound_and_words_and_loses_no_text_match(doors):
    page = search("door slam")
    assert titles(page) == ["Door slam", "Front door", "Door slam impact remix", "Cellar door"]
    assert (page.reading.text, page.reading.heard) == ("door", "impact")
    assert set(titles(search("door slam", literal=True))) == {"Door slam", "Door slam impact remix"}


def test_a_class_word_in_a_name_still_finds_the_thing(library):
    library.add("Wind chimes", "music")
    library.add("Drum roll", "music")
    library.add("Oil drum", "rolling", 0.5)
    library.add("Gale", "wind", 0.99)
    library.add("Winding a clock", "other")
    assert titles(search("wind chimes")) == ["Wind chimes"]
    assert titles(search("drum roll")) == ["Drum roll", "Oil drum"]
    assert "Winding a clock" in titles(search("winding"))
    assert titles(search("wind + wind")) == []


def test_text_ranks_tags_above_title_above_description(library):
    library.add("In the description", description="a door", downloads=9)
    library.add("Door in the title", downloads=5)
    library.add("In the tags", tags=["door"])
    assert titles(search("door")) == ["In the tags", "Door in the title", "In the description"]


def test_each_class_count_is_what_narrowing_to_it_gives(doors):
    counts = {label: count.value for label, count in search("door").classes.items() if count}
    assert counts == {"": 5, "environmental": 4, "solid": 4, "impact": 3, "scraping": 1, "music": 1}
    assert counts == {label: search("door", event=label).count for label in counts}


def test_a_class_or_material_alone_is_a_directory(doors):
    impacts = ["Hammer", "Front door", "Cellar door", "Door slam"]
    assert titles(search("+ impact")) == impacts
    assert titles(search("impact")) == [*impacts, "Door slam impact remix"]
    assert titles(search("solid"))[:3] == ["Hammer", "Front door", "Creaky door"]
    assert titles(search("impact -door")) == ["Hammer"]
    assert titles(search(kind="music")) == ["Door slam impact remix"]
    assert search("door", kind="environmental").count == 4


def test_the_baseline_requires_every_word_and_ranks_by_downloads(doors):
    assert titles(search("door + impact", ranking="text")) == ["Door slam impact remix"]
    assert titles(search("door", ranking="text"))[:3] == [
        "Door slam impact remix",
        "Cellar door",
        "Door slam",
    ]


def test_the_searcher_or_the_site_can_change_the_length_limit(doors, configure):
    assert titles(search("door + impact", max_duration=math.inf))[0] == "Barn door all day"
    assert search("door + impact", max_duration=0.5).longer.value == 4
    configure(MAX_DURATION=None)
    assert search("door + impact").count == 4


def test_a_sound_not_yet_analysed_is_found_and_comes_last_if_its_length_is_unknown(library):
    library.upload("Unknown", tags=["door"])
    library.upload("Long door", seconds=90)
    library.upload("Short", description="door", seconds=3)
    for ranking in ("content", "text"):
        page = search("door", ranking=ranking)
        assert [(r.title, r.duration, r.kind) for r in page] == [
            ("Short", 3, None),
            ("Unknown", None, None),
        ]
        assert page.longer.value == 1


TEXTS = {
    "hat": "Open hi-hat",
    "hihat": "HiHat closed",
    "top hat": "Hi there, top hat",
    "file": "door_slam_01.wav",
    "file 2": "door_slam_02.wav",
    "camel": "DoorSlam",
    "dog": "Dog’s dinner",
    "tis": "'Tis the season",
    "5.1": "Ambience 5.1",
    "1.5": "Take 1.5 of 5",
    "test": "test - test",
    "fire": "Fire in the hole!",
    "and": "Salt and pepper",
    "cafe": "CAFÉ in Łódź",
    "rain": "大雨の音",
    "russian": "Дождь",
    "hindi": "बारिश",
}


def test_queries_work_as_a_person_means_them(library):
    for title in TEXTS.values():
        library.add(title)
    expected = {
        "hi-hat": {"hat", "hihat"},
        "hihat": {"hat", "hihat"},
        "door_slam_01.wav": {"file"},
        "DoorSlam": {"file", "file 2", "camel"},
        "door slam": {"file", "file 2", "camel"},
        "dog's": {"dog"},
        "dogs": {"dog"},
        "'tis": {"tis"},
        "5.1": {"5.1"},
        "test - test": {"test"},
        "fire in the hole": {"fire"},
        "AND": {"and"},
        "dog AND dinner": {"dog"},
        "café": {"cafe"},
        "cafe\u0301 lodz": {"cafe"},
        "雨": {"rain"},
        "大雨": {"rain"},
        "雨大": set(),
        "ДОЖДЬ": {"russian"},
        "बारिश": {"hindi"},
        '"top hat': {"top hat"},
        '"top hat"': {"top hat"},
        "“hat top”": set(),
        "hat -top": {"hat", "hihat"},
        'hat -"hi hat"': {"top hat"},
        "NEAR(a b) OR title:* \\ ' ; -- %": set(),
        "\0 \ud800 !!!": set(),
    }
    names = {title: name for name, title in TEXTS.items()}
    assert {q: {names[title] for title in titles(search(q))} for q in expected} == expected


@pytest.mark.parametrize("query", ['"iphone ring"', '"iPhone ring"', '"IPHONE RING"'])
def test_a_phrase_does_not_depend_on_capitals(library, query):
    for title in ("iPhone ring", "iphone ring", "Ring of an iPhone"):
        library.add(title)
    assert sorted(titles(search(query))) == ["iPhone ring", "iphone ring"]


def test_a_phrase_does_not_span_two_tags(library):
    library.add("Apart", tags=["car", "door"])
    library.add("Together", tags=["car door"])
    assert titles(search('"car door"')) == ["Together"]


def test_a_site_can_add_synonyms(doors, configure):
    assert titles(search("door wallop")) == []
    configure(SYNONYMS={"impact": ["Wallop"]})
    assert titles(search("door walloping")) == ["Front door", "Cellar door", "Door slam"]


def test_a_hidden_sound_is_in_no_result_and_no_count(library):
    for duration in (1, 99):
        library.hide(library.add("Secret door", "impact", duration=duration))
    for query in ("", "door", "door + impact", "door slam", "impact", "-hammer"):
        page = search(query)
        assert not any([page.results, page.total, page.longer, *page.classes.values()])


def test_the_hosts_own_hits_come_back_filtered_and_ranked(library):
    hits = [library.add("A", "impact", 0.5), library.add("B"), library.add("C", "impact", 0.8)]
    library.add("Not a hit", "impact", 0.9)
    assert titles(search(event="impact", ids=[sound.pk for sound in hits])) == ["C", "A"]
    assert titles(search(event="impact", ids=[])) == []


def test_pages_neither_skip_nor_repeat_among_ties(library):
    for number in range(7):
        library.add(f"door {number}", "impact")
    pages = [search("door + impact", page=number, page_size=3) for number in (1, 2, 3)]
    assert sorted(t for page in pages for t in titles(page)) == [f"door {n}" for n in range(7)]
    assert [page.has_next for page in pages] == [True, True, False]


def test_the_number_of_queries_does_not_grow_with_the_page(library, count_queries):
    for number in range(6):
        library.add(f"door {number}", tags=["wood"])
    for _ in range(2):  # The first builds the index, and the second closes the gaps in its log.
        search()
    assert count_queries(lambda: search("door", page_size=1)) == count_queries(
        lambda: search("door", page_size=6)
    )


def test_the_longest_query_is_answered(doors):
    query = " ".join(f"{a}-{b}" for a in "abcdefghi" for b in "abcdefgh") + " slam"
    assert search(query).count == search("雨 " * 150).count == 0


@pytest.mark.parametrize(
    "filters",
    [
        {"query": "x" * 301},
        {"event": "bang"},
        {"kind": "impact"},
        {"max_duration": 0},
        {"max_duration": math.nan},
        {"page": 0},
        {"page": 10**30},
        {"page_size": 151},
        {"ids": ["no key"]},
        {"ids": "16"},
        {"more": 17},
        {"page": "2"},
        {"max_duration": "any"},
        {"query": None},
    ],
)
def test_a_parameter_out_of_bounds_is_named(library, filters):
    with pytest.raises(SearchError) as raised:
        search(**filters)
    assert [raised.value.parameter] == list(filters)
