"""The whole analysis beside Essentia on one core, then through real workers, over ESC-10."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import essentia.standard as es
from threadpoolctl import threadpool_limits

from benchmarks import SOUNDS
from benchmarks.essentia_peer import Peer
from benchmarks.site import temporary_site
from classifier.analysis import analyse
from classifier.evaluation.findings import Table
from tests.servers import Redis, Worker, wait_for

FILES = sorted(map(str, (SOUNDS / "esc10").glob("*/*.ogg")))


def one_core() -> None:
    peer = Peer()
    contenders: dict[str, tuple[Callable[[str], object], int]] = {
        "default analysis": (analyse, 1),
        "Essentia, MFCC and Table 1": (peer.from_file, 1),
        "Essentia, FreesoundExtractor": (lambda path: es.FreesoundExtractor()(path), 20),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    with threadpool_limits(1):
        # Taking turns on each clip shares out whatever else the machine is doing.
        for number, path in enumerate(FILES):
            for name, (function, every) in contenders.items():
                if number % every == 0:
                    started = time.perf_counter()
                    function(path)
                    times[name].append(1000 * (time.perf_counter() - started))
    os.sched_setaffinity(0, cores)
    rows = {name: {"clips": len(ms), "ms a clip": sum(ms) / len(ms)} for name, ms in times.items()}
    print(Table("One core", rows).text())


def first_result() -> None:
    with tempfile.TemporaryDirectory() as empty:
        cold = {**os.environ, "PYTHONPYCACHEPREFIX": empty, "NUMBA_CACHE_DIR": empty}
        for name in ("with empty caches", "again"):
            started = time.perf_counter()
            command = [sys.executable, "-m", "classifier", "classify", FILES[0]]
            subprocess.run(command, env=cold, check=True, capture_output=True)
            print(f"First result in a new process, {name}: {time.perf_counter() - started:.1f} s")


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def two_workers(media: Path, redis: Redis) -> None:
    from soundsearch.indexing.reconciling import reconcile
    from soundsearch.models import Entry, Job
    from tests.hosts import app
    from tests.hosts.plain.models import Sound

    app.conf.broker_write_url = redis.url
    names = [Path(shutil.copy(path, media)).name for path in FILES]
    Sound.objects.bulk_create(Sound(title=name, file=name) for name in names * 3)
    reconcile()
    with Worker() as worker:
        wait_for(lambda: time.sleep(1) or not Job.objects.exists(), 600)
        children = subprocess.check_output(["pgrep", "-P", str(worker.process.pid)]).split()
        memory = max(peak_megabytes(int(pid)) for pid in children)
    ends = sorted(Entry.objects.filter(state="done").values_list("finished_at", flat=True))
    rate = (len(ends) - 1) / (ends[-1] - ends[0]).total_seconds()
    print(f"Two workers: {len(ends)} clips at {rate:.1f} a second, {memory:.0f} MB each at most")
    for name, fault in (("up", 0), ("silent", signal.SIGSTOP)):
        redis.signal(fault)
        started = time.perf_counter()
        Sound.objects.create(title="upload", file=names[0])
        print(f"Saving a sound with the broker {name}: {time.perf_counter() - started:.3f} s")


if __name__ == "__main__":
    one_core()
    first_result()
    with temporary_site("postgresql") as folder, Redis() as server:
        two_workers(folder, server)
