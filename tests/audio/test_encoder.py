import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from classifier.analysis import analyse
from classifier.encoder import fetching
from classifier.encoder.folders import cache_folder, find_encoder
from classifier.encoder.text import embed_texts
from classifier.errors import EncoderError
from classifier.taxonomy import MATERIALS
from classifier.training.extraction import read_samples
from demo.synthesis import RATE, render, wav
from tests import needs
from tests.sounds import clip, encode, silence


def command(*arguments):
    line = [sys.executable, "-m", "classifier", *map(str, arguments), "--json"]
    return subprocess.Popen(
        line, cwd=needs.ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def embedding(encoder, audio):
    return analyse(io.BytesIO(audio), None, encoder).encoder_features[-encoder.dimensions :]


def test_two_processes_fetch_at_once_and_one_converts(checkpoint, empty_cache):
    processes = [command("fetch", "--encoder", checkpoint) for _ in range(2)]
    answers = [json.loads(process.communicate()[0]) for process in processes]
    assert answers[0] == answers[1]
    assert [path for path in empty_cache.iterdir() if path.is_dir()] == [cache_folder(checkpoint)]


def test_an_interrupted_or_damaged_conversion_is_done_again(checkpoint, empty_cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fetching, "build_text_graph", lambda *arguments: sys.exit())
        with pytest.raises(SystemExit):
            fetching.fetch(checkpoint)
    assert find_encoder(checkpoint) is None
    (fetching.fetch(checkpoint).folder / "audio-2.weights").write_bytes(b"cut off")
    assert find_encoder(checkpoint) is None
    assert len(embedding(fetching.fetch(checkpoint), clip("door"))) == 32


def test_a_folder_that_is_no_checkpoint_is_refused_and_none_is_overwritten(checkpoint, tmp_path):
    with pytest.raises(EncoderError, match=r"config\.json"):
        fetching.fetch(tmp_path, tmp_path / "out")
    shutil.copytree(checkpoint, tmp_path / "cut")
    (tmp_path / "cut/model.safetensors").write_bytes(b"cut off")
    with pytest.raises(EncoderError, match="not a whole CLAP checkpoint"):
        fetching.fetch(tmp_path / "cut", tmp_path / "out")
    with pytest.raises(EncoderError, match="holds other files"):
        fetching.fetch(checkpoint, tmp_path)


def test_without_the_hub_the_command_line_says_that_it_uses_the_light_model(dataset, empty_cache):
    output, errors = command("classify", dataset / "impact/1.wav").communicate()
    assert json.loads(output)["event"] == "impact"
    assert "Cannot download laion/clap-htsat-fused" in errors
    assert "Using the light model" in errors
    assert command("fetch").wait() == 1


def test_texts_embedded_together_do_not_hear_each_other(tiny_encoder):
    texts = ["dog", "rain on a roof", "x" * 500, "\ud800"]
    alone = np.concatenate([embed_texts(tiny_encoder, [text]) for text in texts])
    assert embed_texts(tiny_encoder, texts) == pytest.approx(alone, abs=1e-4)


def test_a_model_trained_on_an_encoder_needs_that_encoder(run, dataset, tiny_encoder, tmp_path):
    folder, door = tiny_encoder.folder, dataset / "impact/1.wav"
    _, [summary], _ = run("train", dataset, "-o", tmp_path, encoder=folder)
    assert summary["features"] == tiny_encoder.key
    assert run("classify", "--model", tmp_path, door, encoder=folder)[1][0]["event"] == "impact"
    assert "there is no encoder" in run("classify", "--model", tmp_path, door)[2]


def test_clap_hears_nearly_the_same_in_an_altered_copy(clap):
    files = sorted(needs.recordings("esc10").glob("*/*.ogg"))[::25]
    sounds = [0.8 * read_samples(file, RATE) for file in files]
    changes = {
        "quieter": lambda x: wav(x / 10),
        "padded": lambda x: wav(np.concatenate([silence(1), x, silence(6)])),
        "longer": lambda x: wav(np.concatenate([x, x[-RATE // 100 :]])),
        "encoded again": lambda x: encode(x, "ogg", "libopus", rate=48_000),
    }
    originals = [embedding(clap, wav(x)) for x in sounds]
    assert (embedding(clap, wav(sounds[0])) == originals[0]).all()
    for name, change in changes.items():
        cosines = [embedding(clap, change(x)) @ e for x, e in zip(sounds, originals, strict=True)]
        assert (np.median(cosines) > 0.98, min(cosines) > 0.9) == (True, True), (name, cosines)


@pytest.mark.parametrize("seconds", [5.1, 10, 10.3])
def test_no_length_is_a_step(clap, seconds):
    rain = sorted((needs.recordings("esc10") / "rain").iterdir())[0]
    samples = 0.8 * np.tile(read_samples(rain, RATE), 3)
    under, over = (wav(samples[: round((seconds + d) * RATE)]) for d in (-0.01, 0.02))
    assert embedding(clap, under) @ embedding(clap, over) > 0.97


def test_a_codecs_padding_does_not_change_a_steady_sound(clap):
    for file in sorted((needs.recordings("esc10") / "rain").iterdir())[:4]:
        rain = 0.8 * read_samples(file, RATE)
        padded = np.concatenate([rain[: RATE // 30] / 100, rain])
        assert embedding(clap, wav(rain)) @ embedding(clap, wav(padded)) > 0.95


def test_a_long_sound_is_heard_throughout(clap):
    wind, drips = (np.resize(render(name, 1), 10 * RATE) for name in ("gusts", "drips"))
    first, second = (embedding(clap, wav(x)) for x in (wind, drips))
    both = embedding(clap, wav(np.concatenate([wind, drips])))
    assert min(both @ first, both @ second) > first @ second + 0.1


def test_the_shipped_model_labels_recordings_that_it_has_not_seen(clap):
    folder = needs.recordings("esc10")
    heard = {
        name: [analyse(file, None, clap).prediction for file in sorted((folder / name).iterdir())]
        for name in ("rain", "clock_tick", "dog")
    }
    assert np.mean([p.kind == "environmental" for each in heard.values() for p in each]) > 0.97
    assert np.mean([p.label in MATERIALS["liquid"] for p in heard["rain"]]) > 0.6
    assert np.mean([p.label == "other" for p in heard["dog"]]) > 0.9
