"""The whole analysis beside its peers on one core, then through real workers, over ESC-10."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import librosa
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import SOUNDS, report, size, thinned
from benchmarks.essentia_peer import Peer
from benchmarks.site import add_sound, temporary_site
from classifier.analysis import analyse
from classifier.encoder.checkpoints import checkpoint
from classifier.encoder.fetching import fetch
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.training.extraction import read_samples
from demo.synthesis import RATE
from tests.reference import Reference
from tests.servers import Redis, Worker, wait_for
from tests.sounds import encode

FILES = thinned(sorted((SOUNDS / "esc10").glob("*/*.ogg")), 3)


def side_by_side(title: str, files: Sequence[Path], **sides: Callable[[str], object]) -> None:
    """Taking turns on each clip shares out whatever else the machine is doing."""
    times = np.empty((len(files), len(sides)))
    for function in sides.values():
        function(str(files[0]))
    for row, path in enumerate(files):
        for column, function in enumerate(sides.values()):
            started = time.perf_counter()
            function(str(path))
            times[row, column] = 1000 * (time.perf_counter() - started)
    means = dict(zip(sides, times.mean(axis=0), strict=True))
    rows = {name: {"ms": ms, "times ours": ms / means["ours"]} for name, ms in means.items()}
    report(f"{title}, {len(files)} clips", rows)


def one_core(folder: Path) -> None:
    encoder, reference = fetch(DEFAULT_ENCODER), Reference(checkpoint(DEFAULT_ENCODER))
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    with threadpool_limits(1):
        for seconds in (1, 5, 10):
            side_by_side(
                f"With CLAP, {seconds} s",
                [_with_length(path, seconds, folder) for path in FILES[::10]],
                ours=lambda path: analyse(path, encoder=encoder),
                transformers=lambda path: reference.audio(librosa.load(path, sr=48_000)[0]),
            )
        side_by_side("The light model", FILES[::5], ours=analyse, Essentia=Peer().from_file)
    os.sched_setaffinity(0, cores)


def _with_length(path: Path, seconds: int, folder: Path) -> Path:
    samples = 0.8 * np.resize(read_samples(path, RATE), seconds * RATE)
    (copy := folder / f"{path.stem}.flac").write_bytes(encode(samples, "flac", "flac"))
    return copy


def first_result() -> None:
    command, rows = [sys.executable, "-m", "classifier", "classify", str(FILES[0])], {}
    for name, options in (("CLAP", []), ("light", ["--encoder", "none"])):
        started = time.perf_counter()
        subprocess.run([*command, *options], check=True, capture_output=True)
        rows[name] = {"seconds": time.perf_counter() - started}
    report("The first result of a new process", rows)


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def two_workers(redis: Redis) -> None:
    from soundsearch.models import Entry, Job
    from tests.hosts import app
    from tests.hosts.freesound.models import Sound

    app.conf.broker_write_url = redis.url
    for path in FILES * size(1, 3):
        add_sound(path.name, path)
    with Worker() as worker:
        wait_for(lambda: time.sleep(1) or not Job.objects.exists(), 600)
        children = subprocess.check_output(["pgrep", "-P", str(worker.process.pid)]).split()
        memory = max(peak_megabytes(int(pid)) for pid in children)
    ends = sorted(Entry.objects.filter(state="done").values_list("finished_at", flat=True))
    figures = {"clips a second": (len(ends) - 1) / (ends[-1] - ends[0]).total_seconds()}
    figures["MB each, at most"] = memory
    for name, fault in (("up", 0), ("silent", signal.SIGSTOP)):
        redis.signal(fault)
        started = time.perf_counter()
        Sound.objects.create(original_filename="upload")
        figures[f"seconds to save a sound, broker {name}"] = time.perf_counter() - started
    report("Two worker processes", {name: {"": value} for name, value in figures.items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        one_core(Path(temporary))
    first_result()
    with temporary_site("postgresql"), Redis() as server:
        two_workers(server)
