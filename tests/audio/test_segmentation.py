import csv
import io
import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from classifier.audio import decoding
from classifier.cli import main
from classifier.errors import AudioTooLong
from classifier.evaluation.segmentation import scores
from classifier.models.model import load_model, shipped_model
from classifier.papers.segmentation import segmenter_for
from classifier.segmentation.export import FORMATS
from classifier.segmentation.moments import SCHEMES, Moment, merged
from classifier.segmentation.segmenter import Segmenter
from classifier.segmentation.windows import WindowClassifier
from classifier.training.augmentation import coloured_noise
from demo.synthesis import RATE, render, wav
from tests import needs
from tests.sounds import encode, scene, silence

STREET = scene(32, (3, "door"), (9, "crumple"), (14, "tune"), (22, "door"), (23.5, "door"))
MOMENTS = [Moment(1.5, 2.25, "impact", 0.9), Moment(192, 194.5, "wind", 0.75)]


def segment(samples, scheme="default"):
    return segmenter_for(scheme, None, load_model(), WindowClassifier()).file(
        io.BytesIO(wav(samples))
    )


def test_each_impact_gets_tight_borders_and_music_gets_none():
    found = segment(STREET)
    assert [moment.event for moment in found] == ["impact", "deformation", "impact", "impact"]
    impacts = [moment for moment in found if moment.event == "impact"]
    assert [moment.start for moment in impacts] == pytest.approx([3, 22, 23.5], abs=0.04)
    assert all(0.1 < moment.duration < 0.6 for moment in impacts)


def test_a_stream_is_one_long_moment():
    [moment] = segment(np.concatenate([render("stream", seed) for seed in range(8)]))
    assert (moment.event, moment.start, moment.end) == ("ripple", 0, pytest.approx(48, abs=0.1))


@pytest.mark.parametrize("seed", range(4))
def test_hiss_of_any_colour_is_no_event(seed):
    assert segment(0.05 * coloured_noise(25 * RATE, RATE, np.random.default_rng(seed))) == []


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("seconds", [1 / RATE, 0.01, 25])
def test_silence_is_no_event(scheme, seconds):
    assert segment(silence(seconds) + 0.1, scheme) == []


@pytest.mark.parametrize("scheme", SCHEMES)
def test_block_borders_change_nothing(scheme, monkeypatch):
    expected = segment(STREET, scheme)
    monkeypatch.setattr(decoding, "BLOCK_VALUES", 3001)
    assert segment(STREET, scheme) == expected != []


def test_the_papers_schemes_cut_at_whole_seconds_or_at_onsets():
    samples = scene(12, (5.4, "door"), noise=0)
    fixed, [onset] = segment(samples, "fixed"), segment(samples, "onset")[-1:]
    assert all(moment.start % 1 == 0 == moment.end % 1 for moment in fixed)
    assert (onset.event, onset.start) == ("impact", pytest.approx(5.4, abs=0.03))


def test_neighbours_of_one_event_merge_within_its_gap():
    parts = [Moment(0, 1, "wind", 0.6), Moment(2, 5, "wind", 1), Moment(5, 6, "impact", 1)]
    assert merged(parts, {}) == parts
    assert merged(parts, {"wind": 1}) == [Moment(0, 5, "wind", pytest.approx(0.9)), parts[2]]


def test_a_recording_past_the_limit_is_refused():
    with pytest.raises(AudioTooLong):
        Segmenter().file(io.BytesIO(wav(STREET)), max_seconds=30)


def test_real_thunder_and_splashes_are_found():
    folder = needs.recordings("long")
    for name, event in (("thunder-1.mp3", "explosion"), ("water-splashes.mp3", "splash")):
        assert event in {moment.event for moment in Segmenter().file(folder / name)}


def test_overlap_precision_and_onset_error_of_a_known_case():
    truth = [Moment(0, 4, "wind", 1), Moment(10, 11, "impact", 1)]
    found = [Moment(1, 5, "wind", 1), Moment(10, 12, "drip", 1)]
    assert scores([(truth, found)]) == pytest.approx(
        {
            "overlap": 3 / 5,
            "precision": 3 / 6,
            "F-measure": 6 / 11,
            "onsets found": 1,
            "median onset error, ms": 1000,
        }
    )


def test_evaluate_reports_every_scheme_over_every_background(run, dataset):
    _, [found], _ = run("evaluate", dataset, "--experiment", "segmentation", "--copies", 1)
    assert list(found["tables"]) == ["clean", "20 dB", "10 dB"]
    assert {row.split()[0] for row in found["tables"]["10 dB"]} == set(SCHEMES)
    assert found["tables"]["20 dB"]["default at 0.35"]["overlap"] > 0.5


def test_exports_follow_each_programs_format():
    text = {name: form.write(MOMENTS, 48_000) for name, form in FORMATS.items()}
    assert text["audacity"] == "1.500000\t2.250000\timpact\n192.000000\t194.500000\twind\n"
    first = {"start": 1.5, "end": 2.25, "event": "impact", "probability": 0.9}
    assert json.loads(text["json"])[0] == first
    assert next(csv.DictReader(io.StringIO(text["csv"]))) == {k: str(v) for k, v in first.items()}
    layer = ElementTree.fromstring(text["svl"])
    model, points = layer.find("data/model"), layer.findall("data/dataset/point")
    assert [model.get(key) for key in ("subtype", "dimensions", "sampleRate")] == [
        "region",
        "3",
        "48000",
    ]
    assert model.get("dataset") == layer.find("data/dataset").get("id")
    assert layer.find("display/layer[@type='regions']").get("model") == model.get("id")
    assert [points[0].get(key) for key in ("frame", "duration", "label")] == [
        "72000",
        "36000",
        "impact",
    ]


@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le"])
def test_cut_keeps_the_sources_rate_channels_and_samples(run, tmp_path, codec):
    source = tmp_path / "$street_$.wav"
    source.write_bytes(
        encode(np.outer(STREET, [1, 0.5]), "wav", codec, rate=48_000, layout="stereo")
    )
    _, found, _ = run("segment", source, "--cut", tmp_path / "cuts", "--plot", tmp_path / "a.png")
    whole, _ = soundfile.read(source)
    cuts = sorted((tmp_path / "cuts").iterdir())
    assert len(cuts) == len(found) == 4
    for moment, path in zip(found, cuts, strict=True):
        samples, rate = soundfile.read(path)
        assert np.array_equal(
            samples, whole[round(moment["start"] * rate) : round(moment["end"] * rate)]
        )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_prints_another_programs_format(tmp_path, capsys):
    (tmp_path / "a.wav").write_bytes(wav(scene(5, (2, "door"))))
    assert (
        main(["segment", str(tmp_path / "a.wav"), "--format", "audacity", "--encoder", "none"]) == 0
    )
    assert capsys.readouterr().out.endswith("\timpact\n")


def test_a_soft_knock_beside_a_loud_one_is_found():
    samples = scene(8, (3, "block"), noise=0.0001)
    samples[round(3.45 * RATE) :][: len(render("block"))] += render("block") / 20
    assert [moment.start for moment in segment(samples)] == pytest.approx([3, 3.45], abs=0.04)


def with_clap(clap, file):
    windows = WindowClassifier(clap, shipped_model(clap.key))
    return Segmenter(windows=windows, with_excerpts=True).file(file)


def test_clear_drips_are_separate_moments_and_none_is_too_short_to_hear(clap):
    found = with_clap(clap, needs.recordings("long") / "cave-drips.ogg")
    drips = [moment for moment in found if moment.event == "drip" and moment.within is None]
    assert len(drips) >= 10
    assert all(0.2 < moment.duration < 2 for moment in drips)


def test_a_long_moment_offers_excerpts_and_music_gives_only_excerpts(clap):
    found = with_clap(clap, needs.recordings("long") / "steam-train.ogg")
    excerpts = [m for m in found if m.event == "rolling" and m.within is not None]
    assert len(excerpts) > 5
    assert all(m.duration < 5 < m.within for m in excerpts)
    tune = with_clap(clap, io.BytesIO(wav(scene(21, (8, "tune")))))
    assert {(moment.event, moment.within) for moment in tune} == {("music", math.inf)}


@pytest.mark.parametrize("seed", range(3))
def test_clap_takes_hiss_for_no_event(clap, seed):
    hiss = 0.05 * coloured_noise(25 * RATE, RATE, np.random.default_rng(seed))
    assert with_clap(clap, io.BytesIO(wav(hiss))) == []


def test_a_flood_of_ticks_costs_a_bounded_number_of_windows(tiny_encoder, monkeypatch):
    monkeypatch.setattr("classifier.segmentation.adaptive._WINDOWS_AN_HOUR", 300)
    ticks = scene(60, *((time / 10, "block") for time in range(5, 580, 9)))
    found = Segmenter(0, WindowClassifier(tiny_encoder), True).file(io.BytesIO(wav(ticks)))
    assert len({id(moment.features) for moment in found}) < 40 < len(found)
