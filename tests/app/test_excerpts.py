import io
import tracemalloc

import numpy as np
import pytest
import soundfile

from demo.synthesis import RATE
from soundsearch.sources import SoundSource, get_source
from tests.sounds import encode, scene


@pytest.fixture
def url(library, monkeypatch):
    monkeypatch.setattr(type(get_source()), "allows_excerpts", lambda self, sound: True)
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


@pytest.mark.parametrize(
    ("number", "cache"),
    list(enumerate(["locmem.LocMemCache", "dummy.DummyCache", "redis.RedisCache"])),
)
def test_new_excerpts_are_throttled_whatever_the_cache(
    url, client, configure, settings, tmp_path, number, cache
):
    backend = f"django.core.cache.backends.{cache}"
    settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": f"unix://{tmp_path}/down"}}
    configure(EXCERPTS_PER_MINUTE=1)
    ends = [number + end for end in (1.1, 1.1, 1.2)]
    answers = [client.get(url, {"end": end}, REMOTE_ADDR=f"192.0.2.{number}") for end in ends]
    assert [answer.status_code for answer in answers] == [200, 200, 429]


def test_the_longest_excerpt_is_not_refused_by_a_rounding_error(library, url, client):
    library.replace_audio(library.model.objects.get(), encode(scene(18), "flac", "flac"))
    for times in ({"start": 16.08, "end": 136.08}, {"start": 16.08}):
        assert client.get(url, times).status_code == 200


def test_a_short_file_at_a_high_rate_is_not_too_large(library, url, client):
    stereo = np.stack([scene(1)] * 2, axis=1)
    audio = encode(stereo, "wav", "pcm_s24le", rate=192_000, layout="stereo")
    library.replace_audio(library.model.objects.get(), audio)
    facts = soundfile.info(io.BytesIO(client.get(url, {"export": "wav"}).getvalue()))
    assert (facts.samplerate, round(facts.duration, 2)) == (192_000, 1)


def test_an_excerpt_past_the_limit_is_refused(url, client, monkeypatch):
    monkeypatch.setattr("soundsearch.retrieval.excerpts._MAX_BYTES", 100_000)
    assert "larger than 0.1 MB" in client.get(url, {"export": "wav"}).json()["end"][0]


def test_a_large_export_is_never_whole_in_memory(library, url, client):
    # Near silence keeps the source small, since some storages read a file whole.
    stereo = np.stack([scene(80, (1, "door"), noise=0)] * 2, axis=1)
    audio = encode(stereo, "flac", "flac", rate=96_000, layout="stereo")
    library.replace_audio(library.model.objects.get(), audio)
    client.get(url, {"end": 1})  # This imports the decoder.
    tracemalloc.start()
    try:
        size = sum(map(len, client.get(url, {"export": "wav"})))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 2 > 15e6


def test_ranges_and_conditions(url, client):
    whole = client.get(url)
    tag, data = whole["ETag"], whole.getvalue()
    for headers, status, expected in [
        ({"Range": "bytes=10-19"}, 206, data[10:20]),
        ({"Range": "bytes=-5"}, 206, data[-5:]),
        ({"Range": "bytes=10-", "If-Range": tag}, 206, data[10:]),
        ({"Range": "bytes=10-", "If-Range": '"another"'}, 200, data),
        ({"Range": f"bytes={len(data)}-"}, 416, b""),
        ({"If-None-Match": tag}, 304, b""),
        ({"If-Match": '"another"'}, 412, b""),
    ]:
        response = client.get(url, headers=headers)
        assert (response.status_code, response.getvalue() == expected) == (status, True), headers
