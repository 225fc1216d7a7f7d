import io

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from classifier.audio.decoding import open_audio
from classifier.audio.excerpts import write_excerpt
from classifier.training.augmentation import coloured_noise
from demo.synthesis import RATE
from tests.sounds import encode


def excerpt(file, start, end, **options):
    target = io.BytesIO()
    return target.getvalue() if write_excerpt(file, start, end, target, **options) else b""


def uneven_noise(seconds):
    """Loud and quiet stretches make a variable bit rate vary."""
    random = np.random.default_rng(0)
    level = np.repeat(random.choice([0.0005, 0.02, 0.2], seconds * 2), RATE // 2)
    return coloured_noise(len(level), RATE, random) * level


FILES = {
    "mp3": ("mp3", "libmp3lame", 44_100),
    "opus": ("ogg", "libopus", 48_000),
    "m4a": ("ipod", "aac", 44_100),
    "aac": ("adts", "aac", 44_100),
    "flac": ("flac", "flac", 44_100),
    "aiff": ("aiff", "pcm_s16be", 44_100),
}


def file_of(name, samples):
    if name in FILES:
        container, codec, rate = FILES[name]
        return encode(samples, container, codec, rate=rate)
    file, options = io.BytesIO(), {"format": "OGG"}
    if name == "vbr mp3":
        options = {"format": "MP3", "bitrate_mode": "VARIABLE", "compression_level": 0.3}
    with soundfile.SoundFile(file, "w", RATE, 1, **options) as output:
        for part in np.array_split(samples, 100):
            output.write(part)
    return file.getvalue() * (2 if name == "chained ogg" else 1)


@pytest.mark.parametrize("name", [*FILES, "vbr mp3", "vorbis", "chained ogg"])
def test_an_excerpt_starts_where_the_analysis_heard_that_second(name):
    data = file_of(name, uneven_noise(40))
    with open_audio(io.BytesIO(data)) as stream:
        whole, rate = np.concatenate(list(stream.blocks()))[:, 0], stream.rate
    for start in (0, 3.7, 11.111, 23.5, len(whole) / rate - 2.01):
        cut, _ = soundfile.read(
            io.BytesIO(excerpt(io.BytesIO(data), start, start + 2, playable=True))
        )
        first = max(round(start * rate) - rate // 4, 0)
        lag = correlate(whole[first : first + 3 * rate], cut, "valid").argmax()
        assert (len(cut), (first + lag) / rate) == (2 * rate, pytest.approx(start, abs=0.001))


def test_a_download_keeps_every_channel_and_a_browser_gets_what_it_can_play():
    samples = np.tile(uneven_noise(3)[:, None], 6)
    data = encode(samples, "wav", "pcm_s24le", rate=96_000, layout="5.1")
    facts = [
        soundfile.info(io.BytesIO(excerpt(io.BytesIO(data), 1, 2, playable=playable)))
        for playable in (False, True)
    ]
    assert [(f.channels, f.samplerate, f.subtype, round(f.duration, 3)) for f in facts] == [
        (6, 96_000, "FLOAT", 1),
        (1, 48_000, "PCM_16", 1),
    ]
    assert excerpt(io.BytesIO(data), 9, 10, playable=True) == b""
