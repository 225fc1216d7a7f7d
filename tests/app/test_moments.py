import math

import pytest
from django.template import Context, Template

import soundsearch
from demo.synthesis import wav
from soundsearch import search, similar
from soundsearch.indexing import scheduling
from soundsearch.models import Moment, Vector
from soundsearch.sources import get_source
from tests.app.conftest import API, link, shown
from tests.hosts import app
from tests.library import titles
from tests.sounds import clip, scene


@pytest.fixture
def yard(library):
    library.add("Yard gate", "impact", 0.85)
    sound = library.add("Yard at dawn", "other", duration=300)
    library.add_moments(
        sound,
        (5, 5.5, "impact", 0.3),
        (10, 40, "wind", 0.99),
        (50, 53, "splash", 0.65, "splash"),
        *((60 + n, 60.5 + n, "impact", 0.7 + n / 100) for n in range(5)),
        (192.25, 193.5, "impact", 0.9, "door"),
    )
    return sound


def page_has_originals():
    return not get_source().overrides("audio_url")


def starts(page):
    return [result.start for result in page]


def test_a_worker_segments_a_long_upload_and_search_returns_its_moments(library):
    sound = library.upload("Hallway", wav(scene(21, (12, "door"))))
    library.upload("Short hallway", wav(scene(19, (12, "splash"))))
    library.work()
    [moment] = search("hallway + impact")
    assert (moment.sound, moment.start) == (sound, pytest.approx(12, abs=0.05))
    assert Moment.objects.count() == 1
    library.replace_audio(sound, clip("gusts"))
    library.work()
    assert (Moment.objects.count(), Vector.objects.count()) == (0, 2)


def test_moments_rank_beside_sounds_and_one_recording_cannot_flood_the_page(yard):
    page = search("yard + impact")
    assert (starts(page), page.count) == ([192.25, None, 64, 63], 4)
    assert starts(search("yard")) == [None, 192.25, 50, 64]
    assert starts(search("yard slam")) == [None, 192.25, 64, 63]
    assert starts(search("yard + impact", max_duration=1)) == [64, 63, 62]
    assert [
        start for n in (1, 2) for start in starts(search("impact", page=n, page_size=2))
    ] == starts(page)


def test_class_counts_include_moments_as_the_results_do(yard):
    counts = {name: count.value for name, count in search("yard").classes.items()}
    assert counts == {name: search("yard", event=name).count for name in counts}
    assert (counts["splash"], counts["wind"], counts["solid"]) == (1, 0, 4)


def test_a_filter_and_the_baseline_leave_moments_out(yard, client, visit):
    assert titles(search("yard", ranking="text")) == ["Yard gate"]
    assert client.get(API, {"query": "yard", "moments": 0}).json()["count"] == 1
    page = visit(query="yard + impact")
    assert page.select_one(".ss-result h3").text.strip() == "from Yard at dawn, 3:12.2 to 3:13.5"
    preview, excerpt = "#t=192.25,193.5", "/excerpt/?start=192.200&end=193.650"
    assert page.select_one("audio")["src"].endswith(excerpt if page_has_originals() else preview)
    assert shown(visit(link(page, "Whole sounds only"))) == ["Yard gate"]


def test_the_api_marks_moments_with_start_and_end(yard, client):
    moment, sound = client.get(API, {"query": "yard + impact"}).json()["results"][:2]
    assert (moment["start"], moment["end"], moment["duration"]) == (192.25, 193.5, 1.25)
    assert (sound["start"], sound["end"]) == (None, None)


def test_similarity_finds_moments_and_takes_one_as_the_example(library, yard):
    splash = library.upload("Pond", "splash")
    library.work()
    page = similar(splash)
    assert (page[0].start, page.count, len(page)) == (50, 3, 3)
    assert titles(similar(page[0]))[0] == titles(similar(f"{yard.pk}@51"))[0] == "Pond"


def test_the_timeline_and_its_exports_follow_the_threshold(yard, client, visit):
    url = f"/find/sounds/{yard.pk}/timeline/"
    assert len(visit(url).select(".ss-moments li:not([hidden])")) == 8
    assert len(visit(url, threshold=0.3).select(".ss-regions a:not([hidden])")) == 9
    api = f"/find/api/sounds/{yard.pk}/moments/"
    assert [m["event"] for m in client.get(api, {"threshold": 0.8}).json()["moments"]] == [
        "wind",
        "impact",
    ]
    for address in (url, api):
        export = client.get(address, {"threshold": 0.95, "export": "audacity"})
        assert export.content == b"10.000000\t40.000000\twind\n"
        assert "yard-at-dawn-moments.txt" in export["Content-Disposition"]
        assert b'frame="80000"' in client.get(address, {"export": "svl"}).content
        for bad in ({"threshold": "nan"}, {"export": "midi"}):
            assert client.get(address, bad).status_code == 400


def test_a_hidden_recording_shows_no_moment_anywhere(library, yard, client):
    tag = Template("{% load soundsearch %}{% soundsearch_timeline sound %}")
    assert "ss-regions" in tag.render(Context({"sound": yard}))
    library.hide(yard)
    assert not tag.render(Context({"sound": yard})).strip()
    assert search("yard", max_duration=math.inf).classes[""].value == 1
    for url in (f"sounds/{yard.pk}/timeline/", f"api/sounds/{yard.pk}/moments/"):
        assert client.get(f"/find/{url}?export=csv").status_code == 404
    assert client.get(API, {"similar_to": f"{yard.pk}@51"}).status_code == 404


def test_a_recording_past_the_limit_is_skipped_with_that_reason(library, configure):
    configure(MAX_AUDIO_SECONDS=5)
    sound = library.upload(audio="gusts")
    library.work()
    entry = library.entry(sound)
    assert (entry.state, entry.reason) == (
        "skipped",
        "The audio is longer than the limit of 5 seconds.",
    )
    assert search(max_duration=4).count == 0


def test_a_long_file_lets_a_short_upload_go_first(library, monkeypatch):
    monkeypatch.setattr(scheduling, "_LOOK_UP_EVERY_SECONDS", 0)
    monkeypatch.setattr(scheduling, "_SHORT_SECONDS", 10)
    order = []

    def receiver(sound, **kwargs):
        order.append(str(sound))

    soundsearch.sound_classified.connect(receiver)
    for title, seconds in (("long", 21), ("also long", 21), ("short", 1)):
        library.upload(title, wav(scene(seconds)))
    (task, arguments, _), *_ = library.messages()
    app.tasks[task].apply(arguments, throw=True)
    assert order == ["short", "long"]


def test_a_blend_keeps_the_moments_that_plain_text_finds_but_last(library):
    library.add_moments(library.add("Door slam street", duration=60), (5, 6, "drip", 0.9))
    library.add("Door", "impact", 0.4)
    assert starts(search("door slam")) == [None, 5]


def test_the_page_says_why_the_classes_add_up_to_more_than_the_list(library, visit):
    labels = ["impact", "impact", "drip", "drip", "wind"]
    models = {"impact": "door", "drip": "splash", "wind": "gusts"}
    moments = [(10 * n, 10 * n + 2, each, 0.9, models[each]) for n, each in enumerate(labels)]
    library.add_moments(library.add("Barn", duration=90), *moments)
    assert [search("barn", event=label).count for label in labels] == [2, 2, 2, 2, 1]
    assert [search("barn").classes[label].value for label in labels] == [2, 2, 2, 2, 1]
    summary = " ".join(visit(query="barn").select_one(".ss-summary").text.split())
    assert summary.startswith("3 results · 2 more moments under the classes")
