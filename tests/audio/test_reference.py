"""Our graphs against `transformers` on PyTorch, given the same samples and texts."""

import numpy as np
import pytest

from classifier.encoder import checkpoints, fetching
from classifier.encoder.audio import embed_audio, embed_frames
from classifier.encoder.folders import DEFAULT_ENCODER, read_encoder
from classifier.encoder.spectrogram import log_mel
from classifier.encoder.text import embed_texts
from classifier.training.extraction import read_samples
from tests import needs
from tests.reference import Reference

TEXTS = ["dog", "This is a sound of glass breaking.", "heavy rain on a tin roof", "ZOOM0012"]


@pytest.fixture(scope="module")
def reference(clap):
    needs.module("transformers")
    return Reference(checkpoints.checkpoint(DEFAULT_ENCODER))


@pytest.fixture(scope="module")
def files():
    return sorted(needs.recordings("esc10").glob("*/*.ogg"))[::29]


def test_in_floats_both_halves_equal_the_reference(reference, files, tmp_path):
    fetching.convert(checkpoints.checkpoint(DEFAULT_ENCODER), tmp_path / "exact", exact=True)
    exact = read_encoder(tmp_path / "exact")
    for file in files[::3]:
        samples = np.resize(read_samples(file, 48_000), 480_000)
        ours = embed_frames(exact, log_mel(samples, 48_000, "reflect"))[-exact.dimensions :]
        assert ours @ reference.audio(samples) > 0.9999
    for text, ours in zip(TEXTS, embed_texts(exact, TEXTS), strict=True):
        assert ours @ reference.text(text) > 0.9999


@pytest.mark.parametrize("seconds", [5, 10])
def test_as_shipped_the_audio_half_is_close(reference, clap, files, seconds):
    cosines = []
    for file in files:
        ours, theirs = (np.resize(read_samples(file, r), seconds * r) for r in (32_000, 48_000))
        cosines.append(embed_audio(clap, ours)[-clap.dimensions :] @ reference.audio(theirs))
    assert np.median(cosines) > 0.99


def test_as_shipped_the_text_half_is_close(reference, clap):
    for text, ours in zip(TEXTS, embed_texts(clap, TEXTS), strict=True):
        assert ours @ reference.text(text) > 0.99
