import django
import pytest
from bs4 import BeautifulSoup
from django.template import Context, Template
from drf_spectacular.validation import validate_schema

from tests.app.conftest import API, PAGE, link, shown

HOSTILE = '<script>alert(1)</script>"><img src=x onerror=alert(1)>'


@pytest.fixture
def doors(library):
    library.add("Front door", "impact", 0.9, tags=["wood"])
    library.add("Door impact jingle", "music", 0.8)
    library.add("Long door", "impact", 0.7, duration=60)


def test_chips_narrow_and_the_page_offers_what_was_left_out(doors, visit):
    page = visit(query="door")
    chip = page.select_one(".ss-solid .ss-chip")
    assert (chip.text.split(), chip["title"]) == (["impact", "1"], "One solid strikes another.")
    page = visit(link(page, "impact"))
    assert (shown(page), page.select_one(".ss-label").get_text()) == (["Front door"], "impact 90%")
    assert shown(visit(link(page, "1 longer one left out"))) == ["Front door", "Long door"]
    assert len(shown(visit(link(page, "1 more sound")))) == 2


def test_the_page_says_how_it_read_the_query_and_one_click_undoes_that(doors, visit):
    page = visit(query="door impact")
    assert "Read as door that sounds like impact" in page.select_one(".ss-reading").get_text()
    assert shown(visit(link(page, "words only"))) == ["Door impact jingle"]


@pytest.mark.parametrize(
    "search", [{"query": "door + impact"}, {"query": "door", "event": "impact"}]
)
def test_the_two_rankings_stand_side_by_side(doors, visit, search):
    columns = visit(link(visit(**search), "Compare")).select(".ss-compare > section")
    assert list(map(shown, columns)) == [["Front door"], ["Door impact jingle"]]


def test_paging_keeps_the_search(doors, visit):
    first = visit(query="door", max_duration="any", page_size=2)
    second = visit(link(first, "Next"))
    assert len({*shown(first), *shown(second)}) == 3
    assert shown(visit(link(second, "Previous"))) == shown(first)


def test_titles_tags_and_queries_stay_text(library, visit):
    library.add(HOSTILE, tags=[HOSTILE])
    for query in (HOSTILE, f"{HOSTILE} slam", f"{HOSTILE} + other"):
        page = visit(query=query, compare=1)
        assert not page.select("img, script:not([src])")
    assert shown(page)[0] == HOSTILE


def test_the_page_loads_nothing_from_elsewhere(doors, visit):
    assets = visit(query="door").select("link[href], script[src]")
    assert {(tag.get("href") or tag["src"]).rpartition("/")[0] for tag in assets} == {
        "/static/soundsearch"
    }


@pytest.mark.parametrize(
    "bad",
    [
        {"query": "\0"},
        {"event": "bang"},
        {"page": "x"},
        {"ids": "9" * 30},
        {"page_size": 999},
        {"max_duration": "nan"},
    ],
)
def test_a_bad_parameter_is_explained(library, client, bad):
    response = client.get(API, bad)
    assert (response.status_code, list(response.json())) == (400, list(bad))
    response = client.get(PAGE, bad)
    assert (response.status_code, b'role="alert"' in response.content) == (400, True)


def test_the_api_answers_as_freesounds_does(doors, client):
    first = client.get(API, {"query": "door + impact", "max_duration": 99, "page_size": 1}).json()
    assert (first["count"], first["previous"], first["classes"]["music"]) == (2, None, 1)
    expected = {"title": "Front door", "tags": ["wood"], "duration": 1, "probability": 0.9}
    assert {key: first["results"][0][key] for key in expected} == expected
    assert first["results"][0]["event"] == "impact"
    second = client.get(first["next"]).json()
    assert (second["results"][0]["title"], second["next"]) == ("Long door", None)
    assert client.get(API, {"query": "door", "page": 9}).status_code == 404


def test_a_site_can_put_the_api_behind_a_login(library, client, admin_client, configure):
    configure(API_PERMISSIONS=["rest_framework.permissions.IsAuthenticated"])
    assert (client.get(API).status_code, admin_client.get(API).status_code) == (403, 200)


def test_the_schema_is_valid_and_describes_the_search(library, client):
    schema = client.get("/find/api/schema/").json()
    validate_schema(schema)
    names = {parameter["name"] for parameter in schema["paths"][API]["get"]["parameters"]}
    assert names >= {"query", "event", "kind", "max_duration", "ranking", "page", "page_size"}


def test_template_tags_show_the_box_and_only_a_visible_sounds_labels(library):
    sound = library.add("Door", "impact", 0.9)
    template = Template("{% load soundsearch %}{% soundsearch_box %}{% soundsearch_labels sound %}")
    page = BeautifulSoup(template.render(Context({"sound": sound})), "html.parser")
    assert page.form["action"] == PAGE
    assert [a.get_text() for a in page.select("a")] == ["environmental", "solid", "impact"]
    library.hide(sound)
    assert "ss-label" not in template.render(Context({"sound": sound}))


def test_the_front_page_is_a_directory_of_kinds_materials_and_events(doors, visit):
    page = visit()
    counts = {
        a.get_text().split()[0]: a.select_one(".ss-count").text
        for a in page.select(".ss-classes a[href]")
    }
    assert counts == {
        "environmental": "1",
        "music": "1",
        "Solid": "1",
        "Liquid": "0",
        "Gas": "0",
        "impact": "1",
    }
    assert shown(visit(link(page, "Solid"))) == ["Front door"]


@pytest.mark.skipif(django.VERSION < (5, 1), reason="the middleware came with Django 5.1")
def test_a_site_behind_a_login_is_not_open_through_the_api(library, client, settings):
    settings.MIDDLEWARE = [
        *settings.MIDDLEWARE,
        "django.contrib.auth.middleware.LoginRequiredMiddleware",
    ]
    assert (client.get(PAGE).status_code, client.get(API).status_code) == (302, 403)


@pytest.mark.parametrize(
    "search",
    [
        {"query": "crash"},
        {"query": "door slam"},
        {"query": "door slam", "event": "music"},
        {"query": "door"},
    ],
)
def test_every_chip_gives_as_many_results_as_it_says(doors, library, visit, search):
    for title, label in [
        ("Crash cymbal", "music"),
        ("Door slam song", "music"),
        ("Door slam", "rolling"),
    ]:
        library.add(title, label)
    chips = visit(**search).select(".ss-classes a[href]:not([aria-current])")
    assert [len(visit(chip["href"]).select("#ss-results > ol > li")) for chip in chips] == [
        int(chip.select_one(".ss-count").text) for chip in chips
    ]
