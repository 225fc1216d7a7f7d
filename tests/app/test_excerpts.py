import io

import numpy as np
import pytest
import soundfile
from django.core.cache import cache

from demo.synthesis import RATE
from soundsearch.sources import SoundSource, get_source
from tests.sounds import encode, scene


@pytest.fixture
def url(library, monkeypatch):
    monkeypatch.setattr(type(get_source()), "allows_excerpts", lambda self, sound: True)
    cache.clear()
    sound = library.upload("Hall", encode(scene(6, (3, "door")), "flac", "flac"))
    return f"/find/api/sounds/{sound.pk}/excerpt/"


def test_the_delivered_audio_is_the_stretch_that_was_asked_for(url, client):
    response = client.get(url, {"start": 2.5, "end": 4, "export": "wav"})
    samples, rate = soundfile.read(io.BytesIO(response.getvalue()))
    assert (rate, "attachment" in response["Content-Disposition"]) == (RATE, True)
    expected = scene(6, (3, "door"))[int(2.5 * RATE) : 4 * RATE]
    np.testing.assert_allclose(samples, expected, atol=1e-3)


@pytest.mark.parametrize("times", ["start=3&end=2", "start=nan", "end=500", "start=99&end=100"])
def test_bad_times_are_refused(url, client, times):
    assert client.get(f"{url}?{times}").status_code == 400


def test_a_cached_excerpt_is_not_given_once_the_sound_is_hidden(library, url, client):
    assert client.get(url).status_code == 200
    library.hide(library.model.objects.get())
    assert client.get(url).status_code == 404


class PreviewSource(SoundSource):
    def audio_url(self, sound):
        return "/preview.mp3"


def test_a_site_that_plays_previews_gives_no_part_of_an_original(library, client, configure):
    sound = library.upload("Hall", "door")
    configure(SOURCE=f"{__name__}.PreviewSource", VISIBLE="all")
    assert client.get(f"/find/api/sounds/{sound.pk}/excerpt/").status_code == 403


def test_new_excerpts_are_throttled(url, client, configure):
    configure(EXCERPTS_PER_MINUTE=1)
    # Three, in case the minute turns.
    assert 429 in [client.get(url, {"end": end}).status_code for end in (1.1, 1.2, 1.3)]
