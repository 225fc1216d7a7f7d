import csv
import io
import struct

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from classifier.analysis import analyse
from classifier.audio.recording import read_recording
from classifier.audio.waveform import PEAKS, Waveform
from classifier.errors import AudioTooLong, SilentAudio, UnreadableAudio
from demo.synthesis import RATE, render, wav
from tests import needs
from tests.sounds import clip, encode, scene, silence

FORMATS = {
    "WAV 24-bit 96 kHz": ("wav", "pcm_s24le", {"rate": 96_000}),
    "WAV 64-bit float": ("wav", "pcm_f64le", {}),
    "RF64": ("wav", "pcm_s16le", {"options": {"rf64": "always"}}),
    "W64": ("w64", "pcm_s16le", {}),
    "AIFF": ("aiff", "pcm_s16be", {}),
    "AU": ("au", "pcm_s16be", {"rate": 22_050}),
    "CAF": ("caf", "alac", {}),
    "FLAC": ("flac", "flac", {}),
    "MP3": ("mp3", "libmp3lame", {}),
    "Ogg FLAC": ("ogg", "flac", {}),
    "Opus": ("ogg", "libopus", {"rate": 48_000}),
    "M4A": ("ipod", "aac", {}),
    "AAC": ("adts", "aac", {}),
    "WebM": ("webm", "libopus", {"rate": 48_000}),
    "WavPack": ("wv", "wavpack", {}),
}
LABELS = {"door": "impact", "crumple": "deformation", "gusts": "wind", "tune": "music"}


def heard(data):
    return analyse(io.BytesIO(data))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", LABELS)
def test_every_format_gives_the_same_length_and_label(name, form):
    container, codec, options = FORMATS[form]
    analysis = heard(encode(render(name), container, codec, **options))
    assert analysis.duration == pytest.approx(len(render(name)) / RATE, abs=0.1)
    assert analysis.prediction.label == LABELS[name]


def test_real_files_in_odd_encodings_decode_to_their_listed_length():
    folder = needs.recordings("formats")
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    lengths = {row["path"]: analyse(folder / row["path"]).duration for row in rows}
    assert len(lengths) == 29
    assert lengths == pytest.approx({row["path"]: float(row["seconds"]) for row in rows}, abs=0.1)


def as_float_wav(samples, layout="mono"):
    return encode(samples, "wav", "pcm_f32le", layout=layout)


CHANGES = {
    "opposite phase": lambda x: as_float_wav(np.stack([x, -x], axis=1), "stereo"),
    "opposite phase over DC": lambda x: as_float_wav(np.stack([x + 1, 1 - x], axis=1), "stereo"),
    "right channel only": lambda x: as_float_wav(np.stack([0 * x, x], axis=1), "stereo"),
    "5.1": lambda x: as_float_wav(np.outer(x, [0.2, 0.2, 1, 0, 0.1, -0.1]), "5.1"),
    "16 channels": lambda x: wav(np.outer(x, np.linspace(0.2, 1, 16))),
    "very quiet": lambda x: as_float_wav(x * 1e-5),
    "far over full scale": lambda x: as_float_wav(x * 32768),
    "DC offset": lambda x: as_float_wav(x / 2 + 0.3),
    "leading silence": lambda x: as_float_wav(np.concatenate([silence(71.3), x, silence(2)])),
    "silence over DC": lambda x: as_float_wav(np.concatenate([silence(3), x]) / 2 - 0.2),
    "DC after silence": lambda x: as_float_wav(np.concatenate([silence(3), x / 2 - 0.2])),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["door", "splash", "gusts"])
def test_what_says_nothing_about_a_sound_does_not_change_its_probabilities(name, change):
    expected = heard(as_float_wav(render(name))).prediction
    found = heard(CHANGES[change](render(name))).prediction
    assert found.label == expected.label
    assert found.event_probabilities == pytest.approx(expected.event_probabilities, abs=0.05)


def test_content_decides_the_format_and_not_the_name(tmp_path):
    (tmp_path / "door.mp3").write_bytes(encode(render("door"), "adts", "aac"))
    assert analyse(tmp_path / "door.mp3").prediction.label == "impact"


def test_mp3_with_cover_art():
    picture = b"\0image/png\0\3\0\x89PNG\r\n\x1a\n" + bytes(70)
    frame = b"APIC" + struct.pack(">IH", len(picture), 0) + picture
    tag = b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame
    audio = encode(render("gusts"), "mp3", "libmp3lame", options={"id3v2_version": "0"})
    assert heard(tag + audio).duration == pytest.approx(7, abs=0.1)


def test_flac_of_unknown_length():
    data = bytearray(encode(render("gusts"), "flac", "flac"))
    data[22:26] = bytes(4)  # STREAMINFO's count of samples
    assert heard(bytes(data)).duration == pytest.approx(7, abs=0.02)


def test_joined_files_that_change_rate_and_channels_midway():
    mono = encode(render("gusts"), "adts", "aac")
    pair = np.stack([render("gusts")] * 2, axis=1)
    stereo = encode(pair, "mp3", "libmp3lame", rate=48_000, layout="stereo")
    first = encode(render("gusts"), "mp3", "libmp3lame", options={"write_xing": "0"})
    assert heard(first + stereo).duration == pytest.approx(14, abs=0.2)
    assert heard(mono + mono).duration == pytest.approx(14, abs=0.2)


@pytest.mark.parametrize("samples", [2, 30, RATE // 50])
def test_a_click_is_analysed(samples):
    analysis = heard(wav(render("block")[:samples]))
    assert analysis.duration == pytest.approx(samples / RATE)
    assert sum(analysis.prediction.event_probabilities.values()) == pytest.approx(1)


def test_samples_that_are_not_numbers_count_as_zero():
    samples = render("gusts").copy()
    samples[[100, 20_000]] = np.nan, np.inf
    assert heard(as_float_wav(samples)).prediction.label == "wind"


@pytest.mark.parametrize(
    "samples",
    [silence(2), silence(2) + 0.25, np.random.default_rng(0).integers(-1, 2, 2 * RATE) / 32767],
    ids=["zeros", "constant", "dither"],
)
def test_silence_is_skipped_with_its_length(samples):
    with pytest.raises(SilentAudio) as raised:
        heard(wav(samples))
    assert raised.value.duration == 2


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>" * 50, "not audio"),
        (b"\x89PNG\r\n\x1a\n" + bytes(5000), "not audio"),
        (wav(silence(0)), "no audio"),
    ],
    ids=["empty", "page", "picture", "header only"],
)
def test_what_is_not_audio_is_refused_with_the_reason(data, reason):
    with pytest.raises(UnreadableAudio, match=reason):
        heard(data)


def test_the_length_limit_counts_decoded_samples():
    with pytest.raises(AudioTooLong, match="limit of 5 seconds"):
        read_recording(io.BytesIO(clip("gusts")), max_seconds=5)


def test_a_long_recording_keeps_a_bounded_excerpt_from_all_its_length():
    swell = np.tile(render("gusts"), 40)
    swell *= np.linspace(0.05, 1, len(swell), dtype=np.float32)
    recording = read_recording(io.BytesIO(wav(swell[::4], RATE // 4)))
    assert recording.duration == pytest.approx(280, abs=1)
    assert len(recording.excerpt) <= 60 * recording.rate
    assert np.abs(recording.excerpt).max() > 0.5 * np.abs(swell).max()


@pytest.mark.parametrize("block", [997, 50_000, 10**7])
def test_the_waveform_shows_a_peak_where_it_is(block):
    samples = silence(10)
    samples[round(7.505 * RATE)] = 0.5
    waveform = Waveform()
    for start in range(0, len(samples), block):
        waveform.add(samples[start : start + block])
    peaks = waveform.peaks()
    assert (len(peaks), peaks.index(255), sum(peaks)) == (PEAKS, 450, 255)


@pytest.mark.parametrize("start", [0.5, 5.5, 66, 125.5])
def test_a_long_recording_is_classified_by_its_event_wherever_that_is(start):
    samples = scene(130, (start, "splash"), noise=0.0005)
    assert heard(wav(samples)).prediction.label == "splash"


def test_big_endian_wav():
    samples = (render("door") * 32767).astype(">i2").tobytes()
    form = struct.pack(">4sIHHIIHH", b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16)
    body = b"WAVE" + form + b"data" + struct.pack(">I", len(samples)) + samples
    assert heard(b"RIFX" + struct.pack(">I", len(body)) + body).prediction.label == "impact"


def test_noise_shaped_dither_is_silence_but_a_faint_sound_is_not():
    shaped = np.diff(np.random.default_rng(0).triangular(-0.6, 0, 0.6, 3 * RATE), 4)
    with pytest.raises(SilentAudio):
        heard(wav(np.diff(np.round(2 * shaped), 2) / 32767))
    for name in ("gusts", "crumple"):
        assert heard(wav(render(name) / 1000)).duration > 1


def ogg_vorbis(samples, quality):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, RATE, format="OGG", compression_level=quality)
    return buffer.getvalue()


@pytest.mark.parametrize("channels", [1, 2])
def test_each_link_of_a_chained_ogg_is_decoded_with_its_own_settings(channels):
    blast = render("blast")
    links = ogg_vorbis(blast, 0.9), ogg_vorbis(np.outer(blast, [1] * channels), 0.1)
    found = read_recording(io.BytesIO(b"".join(links)))
    assert found.duration == pytest.approx(2 * len(blast) / RATE, abs=0.05)
    second = found.excerpt[-len(blast) :]
    assert np.abs(correlate(second, blast)).max() > 0.9 * np.linalg.norm(second) * np.linalg.norm(
        blast
    )


@pytest.mark.parametrize("size", [100, 1_200_000])
@pytest.mark.parametrize("form", ["WAV 24-bit 96 kHz", "FLAC", "Opus", "AIFF"])
def test_a_tag_in_front_of_the_audio_changes_nothing(form, size):
    container, codec, options = FORMATS[form]
    audio = encode(render("door"), container, codec, **options)
    tag = b"ID3\3\0\0" + bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0)) + bytes(size)
    assert heard(tag + audio).prediction == heard(audio).prediction


def test_too_many_channels_are_refused_with_the_limit():
    assert heard(wav(np.outer(render("door"), np.ones(64)))).prediction.label == "impact"
    with pytest.raises(UnreadableAudio, match="65 channels, and the limit is 64"):
        heard(wav(np.outer(render("door"), np.ones(65))))
