"""The `speed` of a worker on an hour of audio, and finding clips `planted` in long recordings."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter

from benchmarks import SOUNDS, report, size, thinned
from benchmarks.site import add_sound, analyse_all, temporary_site
from benchmarks.timing import ask
from classifier.training.augmentation import active_rms
from classifier.training.dataset import read_dataset
from classifier.training.extraction import read_samples

RATE = 48_000
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
WORKER = """
import os, sys
from pathlib import Path
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from benchmarks.site import add_sound, analyse_all, temporary_site
with temporary_site():
    from soundsearch.models import Moment
    add_sound("ZOOM0007", Path(sys.argv[1]))
    analyse_all()
    peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
    print(peak, Moment.objects.count())
"""


def write_recording(path: Path, seconds: int) -> None:
    """The long field recordings, end to end and over again."""
    files = sorted(file for file in (SOUNDS / "long").iterdir() if file.suffix != ".csv")
    with soundfile.SoundFile(path, "w", RATE, 2, "PCM_24") as output:
        for samples in cycle(0.5 * read_samples(file, RATE) for file in files):
            stereo = np.stack([samples, np.roll(samples, 9)], axis=1)
            output.write(stereo[: seconds * RATE - output.frames])
            if output.frames >= seconds * RATE:
                return


def speed() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for seconds in size((360, 3600), (30,)):
            write_recording(path := Path(folder, "long.flac"), seconds)
            started = time.perf_counter()
            output = subprocess.check_output([sys.executable, "-c", WORKER, path], env=ONE_THREAD)
            kilobytes, moments = map(int, output.split())
            rows[f"{seconds} s"] = {
                "times real time": round(seconds / (time.perf_counter() - started)),
                "MB": kilobytes // 1024,
                "moments": moments,
            }
    report("24-bit 48 kHz stereo FLAC on one core, with the start of the process", rows)


def planted(fold: str = "3") -> None:
    """Two clips of each of `esc50`'s classes, ten to an untitled recording, over noise."""
    clips = [clip for clip in read_dataset(SOUNDS / "esc50") if clip.fold == fold]
    random, labels = np.random.default_rng(0), sorted({clip.label for clip in clips})
    chosen = [
        clip
        for label in thinned(labels, 3)
        for clip in random.choice([c for c in clips if c.label == label], size(2, 1), replace=False)
    ]
    random.shuffle(chosen)
    places: dict[str, list[tuple[int, float, float]]] = {clip.label: [] for clip in chosen}
    with temporary_site() as folder:
        for first in range(0, len(chosen), 10):
            own = chosen[first : first + 10]
            # Brown noise under white, 20 dB below the clips.
            noise = lfilter([0.2, -0.1], [1, -0.98], random.normal(size=12 * RATE * len(own)))
            mix = 0.1 * noise / noise.std()
            starts = 12 * np.arange(len(own)) + random.uniform(1, 6, len(own))
            for clip, start in zip(own, starts, strict=True):
                samples = read_samples(clip.path, RATE)
                mix[int(start * RATE) :][: len(samples)] += samples / active_rms(samples, RATE)
                places[clip.label].append((first + 1, start, start + len(samples) / RATE))
            soundfile.write(folder / "mix.flac", mix / np.abs(mix).max(), RATE)
            add_sound(f"ZOOM{first:04}", folder / "mix.flac", pk=first + 1)
        analyse_all()
        is_right = [
            any(
                result["id"] == pk and result["start"] < end and result["end"] > start
                for result in ask({"query": label.replace("_", " ")})["results"][:1]
                for pk, start, end in spans
            )
            for label, spans in places.items()
        ]
    report(f"{len(chosen)} clips", {"first result overlaps one": {"share": np.mean(is_right)}})


if __name__ == "__main__":
    _, part, *arguments = sys.argv
    {"speed": speed, "planted": planted}[part](*arguments)
