"""The contract that every vector back end passes."""

import pytest
from bs4 import BeautifulSoup
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.template import Context, Template

from soundsearch import search, similar
from soundsearch.engines import pgvector
from soundsearch.models import Entry, Vector
from soundsearch.models.changes import record
from soundsearch.retrieval import NotAnalysed
from tests import needs
from tests.app.conftest import API, PAGE, link, shown
from tests.library import titles
from tests.sounds import clip

ON_POSTGRESQL = "postgresql" in settings.DATABASES["default"]["ENGINE"]


@pytest.fixture(autouse=True, params=["exact", "pgvector"] if ON_POSTGRESQL else ["exact"])
def backend(request, library, configure):
    configure(VECTOR_BACKEND=request.param)
    if request.param == "pgvector":
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
            if not cursor.fetchone():
                needs.missing("this PostgreSQL has no pgvector")
            cursor.execute(f"DROP TABLE IF EXISTS {pgvector.TABLE}")
        call_command("soundsearch_vectors")
    return request.param


@pytest.fixture
def sounds(library):
    return {
        title: library.add(title, label, vector=vector, duration=duration)
        for title, label, duration, vector in [
            ("example", "impact", 1, [1, 0, 0]),
            ("near door", "music", 1, [9, 1, 0]),
            ("near gate", "impact", 1, [9, 0, 2]),
            ("long door", "impact", 30, [9, 1, 1]),
            ("far door", "impact", 5, [2, 9, 0]),
            ("far gate", "impact", 1, [1, 0, 9]),
        ]
    }


def test_neighbours_come_nearest_first_whatever_their_kind(sounds):
    page = similar(sounds["example"])
    assert titles(page) == ["near door", "near gate", "far door", "far gate"]
    assert page[0].distance == pytest.approx(1 - 9 / 82**0.5, abs=1e-4)
    assert (page.count, page.longer.value, page.example.title) == (4, 1, "example")


def test_words_class_and_length_combine_with_the_example(sounds):
    example = sounds["example"].pk
    assert titles(similar(example, query="door")) == ["near door", "far door"]
    assert titles(similar(example, query="door + impact", max_duration=60)) == [
        "long door",
        "far door",
    ]
    assert titles(similar(example, event="impact", max_duration=2)) == ["near gate", "far gate"]
    assert titles(similar(example, query="!")) == titles(similar(example, ids=[])) == []


@pytest.mark.parametrize("cap", [2, 10_000])
def test_a_narrow_filter_still_fills_the_page_and_pages_are_whole(library, monkeypatch, cap):
    monkeypatch.setattr(pgvector, "FEW", cap)
    monkeypatch.setattr(pgvector, "WIDTHS", (40, 45))
    example = library.add("example", vector=[1, 0])
    for number in range(50):
        library.add(f"{number:02}", "wind" if number > 44 else "drip", vector=[9, number // 2])
    assert titles(similar(example, event="wind", page_size=2)) == ["45", "46"]
    paged = [t for n in range(1, 26) for t in titles(similar(example, page=n, page_size=2))]
    assert paged == [f"{number:02}" for number in range(50)]


def test_a_page_deeper_than_one_graph_scan_is_empty_and_no_error(sounds, monkeypatch):
    monkeypatch.setattr(pgvector, "FEW", 1)
    assert titles(similar(sounds["example"], page=60, page_size=150)) == []


def test_a_large_library_pages_on_past_a_rough_count(library, monkeypatch, visit):
    monkeypatch.setattr("soundsearch.engines.index.EXACT", 0)
    example = library.add("example", vector=[1, 0])
    for number in range(9):
        library.add(str(number), vector=[1, number])
    pages = [similar(example, page=n, page_size=3) for n in (1, 2, 3)]
    assert (pages[0].count, pages[0].total.approximate) == (9, True)
    assert [title for page in pages for title in titles(page)] == list("012345678")
    assert [page.has_next for page in pages] == [True, True, False]
    last = visit(similar_to=example.pk, page=3, page_size=3)
    assert shown(visit(link(last, "Previous"))) == ["example", "3", "4", "5"]


def test_vectors_of_an_older_space_neither_count_nor_take_a_place(library):
    example, *others = (library.add(str(number), vector=[9, number]) for number in range(16))
    Vector.objects.filter(entry__sound__in=others[:-2]).update(space="older")
    record(Entry.objects.values_list("pk", flat=True))
    page = similar(example, page_size=1)
    assert (titles(page), page.count) == (["14"], 2)


def test_feedback_pulls_and_pushes(sounds):
    example, door, gate = (sounds[t] for t in ("example", "far door", "far gate"))
    assert titles(similar(example, more=[gate]))[0] == "near gate"
    assert titles(similar(example, less=[door.pk])) == ["near gate", "near door", "far gate"]
    assert titles(search(more=[door]))[:2] == ["far door", "near door"]


def test_the_page_keeps_feedback_in_its_url(sounds, visit):
    page = visit(link(visit(ids=sounds["example"].pk), "Similar").replace("ids=", "other="))
    page = visit(link(page, "Less like this"))
    assert shown(page) == ["example", "near gate", "far gate", "far door"]
    page = visit(link(page, "More like this"))
    assert page.select_one(".ss-actions [aria-current]")
    assert shown(visit(link(page, "Clear the marks")))[1] == "near door"


def test_new_replaced_and_deleted_sounds_show_at_once(library):
    example, other = library.upload("example", "gusts"), library.upload("changes", "door")
    library.work()
    assert similar(example)[0].distance > 0.7
    library.replace_audio(other, clip("gusts", 2))
    library.upload("twin", "gusts")
    library.work()
    twin, changed = similar(example)
    assert (twin.title, twin.distance < 1e-4, changed.distance < 0.4) == ("twin", True, True)
    other.delete()
    assert titles(similar(example)) == ["twin"]


@pytest.mark.parametrize("url", [PAGE, API])
def test_a_hidden_sound_answers_exactly_as_one_that_does_not_exist(library, sounds, client, url):
    hidden, gone = sounds["far gate"], sounds["far door"]
    keys = [str(hidden.pk), str(gone.pk), "no key", "9" * 30]
    library.hide(hidden)
    gone.delete()
    assert titles(similar(sounds["example"])) == ["near door", "near gate"]
    for parameter in ("similar_to", "more", "less"):
        answers = []
        for key in keys:
            response = client.get(url, {"similar_to": str(sounds["example"].pk), parameter: key})
            text = (
                response.content
                if url == API
                else BeautifulSoup(response.content, "html.parser").text
            )
            answers.append((response.status_code, text))
        assert len(set(answers)) == 1
        assert answers[0][0] == (404 if parameter == "similar_to" else 200)


def test_an_example_without_a_vector_gets_a_clear_message(library, client):
    sound = library.upload(audio=b"not audio")
    response = client.get(API, {"similar_to": str(sound.pk)})
    assert response.status_code == 409
    assert response.json() == {"detail": "This sound has not been analysed yet.", "pending": True}
    library.work()
    with pytest.raises(NotAnalysed, match="could not be analysed"):
        similar(sound)


def test_the_template_tag_lists_neighbours_of_a_visible_sound(library, sounds):
    template = Template("{% load soundsearch %}{% soundsearch_similar sound 1 %}")
    context = Context({"sound": sounds["example"]})
    assert shown(BeautifulSoup(template.render(context), "html.parser")) == ["near door"]
    library.hide(sounds["example"])
    assert not template.render(context).strip()


def test_a_sort_order_takes_only_the_sounds_that_are_alike(library):
    dog = library.add("Dog", vector=[9, 1])
    for title, vector, downloads in [
        ("Near", [9, 2], 1),
        ("Close", [9, 4], 5),
        ("Baby", [0, 1], 9),
    ]:
        library.add(title, vector=vector, downloads=downloads)
    assert titles(similar(dog, sort="-downloads")) == ["Close", "Near"]
