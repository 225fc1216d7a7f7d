"""Seeded property tests, and files that are not what they claim."""

import io
import socket
import tracemalloc
from contextlib import suppress
from functools import cache
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from classifier.analysis import analyse
from classifier.audio.preparing import prepare
from classifier.errors import AudioTooLong, SkippedAudio, UnreadableAudio
from classifier.features import BUILT_IN, feature_set
from classifier.models.model import load_model
from classifier.papers.segmentation import segmenter_for
from classifier.segmentation.moments import SCHEMES, Moment, merged
from classifier.segmentation.segmenter import Segmenter
from classifier.segmentation.windows import WindowClassifier
from demo.synthesis import render, wav
from tests.audio.test_decoding import FORMATS
from tests.sounds import clip, encode

SAMPLES = arrays(np.float32, st.integers(1, 6000), elements=st.floats(-4, 4, width=32))


@pytest.mark.parametrize("name", BUILT_IN)
@given(samples=SAMPLES, rate=st.sampled_from([1000, 8000, 44_100, 192_000]))
def test_any_samples_give_finite_features(name, samples, rate):
    features = feature_set(name)
    assert np.isfinite(features.extract(prepare(samples, rate, features.rate))).all()


@given(samples=SAMPLES, repeats=st.integers(1, 40), scheme=st.sampled_from(SCHEMES))
def test_any_samples_give_ordered_moments_inside_the_recording(samples, repeats, scheme):
    audio = np.tile(np.pad(samples, (0, 3000)), repeats)
    found = segmenter_for(scheme, 0, load_model(), WindowClassifier()).stream(lambda: [audio])
    borders = [0, *(time for m in found for time in (m.start, m.end)), len(audio) / 32_000]
    assert borders == sorted(borders)
    assert all(0 <= moment.probability <= 1 for moment in found)


@given(
    st.lists(
        st.tuples(st.floats(0, 3), st.floats(0.01, 3), st.sampled_from("ab"), st.floats(0, 1))
    ),
    st.floats(0, 2),
)
def test_merging_loses_no_time_and_leaves_nothing_to_merge(parts, gap):
    moments, time = [], 0
    for pause, length, event, probability in parts:
        moments.append(Moment(time + pause, time := time + pause + length, event, probability))
    joined = merged(moments, {"a": gap})
    assert merged(joined, {"a": gap}) == joined
    assert all(before.end <= after.start for before, after in pairwise(joined))
    assert all(0 <= moment.probability <= 1 + 1e-9 for moment in joined)
    for part in moments:
        assert any(
            m.event == part.event and m.start <= part.start < part.end <= m.end for m in joined
        )


@cache
def encoded(form):
    container, codec, options = FORMATS[form]
    return encode(render("splash"), container, codec, **options)


@pytest.mark.parametrize("form", FORMATS)
@given(
    keep=st.just(1) | st.floats(0, 1),
    damage=st.lists(
        st.tuples(st.integers(0, 120) | st.integers(0, 10**6), st.integers(0, 255)), max_size=12
    ),
)
def test_a_truncated_or_corrupted_file_decodes_or_fails_cleanly(form, keep, damage):
    data = bytearray(encoded(form))
    for place, value in damage:
        data[place % len(data)] = value
    with suppress(UnreadableAudio, SkippedAudio):
        analysis = analyse(io.BytesIO(data[: round(keep * len(data))]))
        assert sum(analysis.prediction.kind_probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile '{}'\n",
    ],
    ids=["HLS", "concat"],
)
def test_a_playlist_posing_as_audio_opens_nothing_else(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.wav").write_bytes(clip("door"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav"
        for target in ("secret.wav", tmp_path / "secret.wav", url):
            for name in ("upload.mp3", "upload.m3u8"):
                (tmp_path / name).write_text(playlist.format(target))
                with pytest.raises(UnreadableAudio, match="not audio"):
                    analyse(tmp_path / name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@cache
def a_day_of_silence():
    buffer, block = io.BytesIO(), np.zeros((1, 2**20), dtype=np.int16)
    with av.open(buffer, "w", "flac") as output:
        track = output.add_stream("flac", rate=500, layout="mono", options={"frame_size": "4096"})
        for _ in range(42):
            frame = av.AudioFrame.from_ndarray(block, "s16", "mono")
            frame.sample_rate = 500
            output.mux(track.encode(frame))
        output.mux(track.encode(None))
    return buffer.getvalue()


def test_a_rate_that_no_sound_has_is_refused():
    with pytest.raises(UnreadableAudio, match="1 Hz, is too low"):
        analyse(io.BytesIO(wav(render("door"), rate=1)))


@pytest.mark.parametrize("use", [analyse, Segmenter().file], ids=["classify", "segment"])
def test_a_small_file_that_decodes_to_a_day_is_refused_before_any_analysis(use):
    data = a_day_of_silence()
    assert len(data) < 200_000
    tracemalloc.start()
    try:
        with pytest.raises(AudioTooLong, match="limit of 6 hours"):
            use(io.BytesIO(data))
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
