import math

import numpy as np
import pytest

import soundsearch
from classifier.cli import main
from classifier.training.extraction import read_samples
from demo.synthesis import RATE, wav
from soundsearch import search
from soundsearch.learning.rescoring import batches
from soundsearch.models import Moment, Prediction
from soundsearch.sources import audio_files
from tests.app.conftest import API
from tests.clap.conftest import recording
from tests.library import titles
from tests.sounds import scene

DOGS = ["A1", "A2", "A3"]


def test_words_and_sound_rank_in_one_list(library, farm, upload, client):
    upload("Hot dog stand", "crackling_fire")
    upload("Our dog", "dog", 4)
    library.hide(farm["A3"])
    results = client.get(API, {"query": "dog"}).json()["results"]
    first, *heard, last = ((r["title"], r["matched"]) for r in results)
    assert (first, last) == (("Our dog", "both"), ("Hot dog stand", "text"))
    assert heard
    assert set(heard) <= {("A1", "sound"), ("A2", "sound")}
    assert sorted(titles(search("dog", literal=True))) == ["Hot dog stand", "Our dog"]
    assert titles(search("Hot dog stand"))[0] == "Hot dog stand"
    pages = [titles(search("dog", page=page, page_size=2)) for page in (1, 2)]
    assert pages[0] + pages[1] == [r["title"] for r in results]


def test_what_the_library_lacks_gives_nothing(farm):
    assert [search(query).count for query in ("a trumpet solo", "xqzvv", "Priya Nair")] == [0] * 3


def test_tags_come_from_like_sounds_that_the_viewer_may_see(library, farm, upload, client):
    def tags(sound):
        return client.get(f"/find/api/sounds/{sound.pk}/tags/").json()["tags"]

    for title, own in {"C2": ["rain"], "C3": ["rain", "secret"], "A1": ["bark"]}.items():
        library.set_tags(farm[title], own)
    library.hide(farm["C3"])
    assert tags(farm["C1"]) == ["rain"]
    assert tags(upload("ZOOM0012", "chainsaw")) == []


def test_a_hosts_own_engine_can_rerank_or_index_the_vectors(farm):
    ordered = soundsearch.rerank(list(farm.values())[::-1], "a dog barking")
    assert (sorted(map(str, ordered[:3])), len(ordered)) == (sorted(str(farm[t]) for t in DOGS), 9)
    *records, _ = soundsearch.export()
    scores = np.array([r["vector"] for r in records]) @ soundsearch.query_vector("a dog barking")
    assert sorted(np.argsort(-scores)[:3]) == [0, 1, 2]


def test_a_long_recording_is_searched_inside_and_rescored_without_its_audio(
    library, upload, client, monkeypatch
):
    samples = scene(50, (40, "door"))
    for start, label in ((8, "dog"), (25, "rooster")):
        clip = 0.5 * read_samples(recording(label, 2), RATE)
        samples[start * RATE :][: len(clip)] += clip
    sound = library.upload("ZOOM0007", wav(samples))
    library.work()
    assert search("rooster crowing")[0].start == pytest.approx(26, abs=2.5)
    inside = client.get(f"/find/api/sounds/{sound.pk}/moments/", {"query": "dog barking"}).json()
    assert inside["matches"][0]["start"] == pytest.approx(10, abs=3)

    before = list(Moment.objects.order_by("start").values_list("start", "label"))
    Moment.objects.update(label="wind")
    Prediction.objects.update(model="an older one")
    monkeypatch.setattr(audio_files, "opened", pytest.fail)
    list(batches())
    assert list(Moment.objects.order_by("start").values_list("start", "label")) == before


def test_a_word_in_a_title_by_chance_does_not_lead(farm, upload):
    upload("Hot dog sizzling", "crackling_fire")
    found = titles(search("dog"))
    assert (found[-1], set(found[:-1]) <= set(DOGS), len(found) > 1) == (
        "Hot dog sizzling",
        True,
        True,
    )


def test_a_code_in_a_title_beats_a_guess_by_sound(farm, upload):
    upload("Rooster 808", "rooster", 5)
    upload("Rooster", "rooster", 6)
    assert titles(search("808 rooster"))[0] == "Rooster 808"
    assert titles(search("808")) == ["Rooster 808"]


def test_hidden_sounds_and_those_outside_within_have_no_say(library, farm, upload, monkeypatch):
    monkeypatch.setattr("soundsearch.engines.relevance.BY_SOUND", 10)

    def scores(**filters):
        page = search("dog barking", explain=True, **filters)
        return {result.title: round(sum(result.explanation.values()), 4) for result in page}

    before = scores()
    others = [upload("Dog barking", "dog", number) for number in range(4, 16)]
    assert (
        scores(within=library.model.objects.exclude(pk__in=[s.pk for s in others])) == before != {}
    )
    for sound in others:
        library.hide(sound)
    assert scores() == before


@pytest.mark.parametrize("negation", ["-rooster", "without roosters", "but not a rooster"])
def test_an_exclusion_goes_by_sound_too(farm, upload, negation):
    upload("Farm animal", "dog", 2)
    upload("Farm animal too", "rooster", 2)
    assert "Farm animal too" in titles(search("farm animal"))
    found = titles(search(f"farm animal {negation}"))
    assert (found[0], {"Farm animal too", "B1", "B2", "B3"} & set(found)) == ("Farm animal", set())


def test_a_word_is_heard_before_it_is_corrected(farm, upload):
    upload("Parking", "helicopter")
    page = search("barking")
    assert (page.corrected, page.alternative, page[0].title in DOGS) == (None, "parking", True)
    assert search("parkin + other").corrected == "parking + other"
    assert search("heavy rian falling").corrected == "heavy rain falling"


def test_a_sort_order_takes_only_the_good_matches(farm):
    assert set() < set(titles(search("rooster crowing", sort="-downloads"))) <= {"B1", "B2", "B3"}


def test_the_pieces_of_one_sound_are_one_result_after_their_recording(library, upload):
    samples = scene(40, (35, "door"))
    clip = 0.5 * read_samples(recording("chainsaw", 1), RATE)
    samples[10 * RATE :][: len(clip)] += clip
    library.upload("Chainsaw in the woods", wav(samples))
    library.work()
    moment = search("chainsaw")[0]
    assert (moment.start, moment.end) == pytest.approx((10, 15), abs=1)
    assert [r.start for r in search("chainsaw", max_duration=math.inf)][:2] == [None, moment.start]


def test_the_command_line_searches_a_folder(clap, tmp_path, capsys):
    for name, label in (("a", "rain"), ("animal 1", "dog"), ("animal 2", "rooster")):
        (tmp_path / f"{name}.ogg").write_bytes(recording(label, 1).read_bytes())
    for query in ("dog barking", "animal -rooster"):
        main(["search", query, str(tmp_path)])
        [line] = capsys.readouterr().out.splitlines()
        assert "animal 1.ogg" in line
