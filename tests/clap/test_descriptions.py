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


def test_tags_come_from_like_sounds_that_the_viewer_may_see(library, farm, client):
    for title, tags in {"A2": ["bark"], "A3": ["bark", "secret"], "C1": ["wet"]}.items():
        library.set_tags(farm[title], tags)
    library.hide(farm["A3"])
    tags = client.get(f"/find/api/sounds/{farm['A1'].pk}/tags/").json()["tags"]
    assert (tags[0], {"secret", "wet"} & set(tags)) == ("bark", set())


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


def test_the_command_line_searches_a_folder(clap, tmp_path, capsys):
    for name, label in (("a", "rain"), ("b", "dog"), ("c", "chainsaw")):
        (tmp_path / f"{name}.ogg").write_bytes(recording(label, 1).read_bytes())
    for _ in range(2):
        main(["search", "dog barking", str(tmp_path)])
        [line] = capsys.readouterr().out.splitlines()
        assert "b.ogg" in line
