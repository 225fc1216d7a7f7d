"""Time and memory for six minutes and for an hour of 48 kHz stereo, on one core."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import SOUNDS
from classifier.evaluation.findings import Table
from classifier.training.extraction import read_samples

RATE = 48_000
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
PROGRAMS = {
    "decode and classify": "analyse(file)",
    "segment": "Segmenter().file(file)",
    "both, as a worker does": "analyse(file); Segmenter().file(file)",
}
FRAME = """
import os, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from classifier.analysis import analyse
from classifier.segmentation.segmenter import Segmenter
file = sys.argv[1]
{}
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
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


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (360, 3600):
            write_recording(path := Path(folder, "long.flac"), seconds)
            for name, program in PROGRAMS.items():
                started = time.perf_counter()
                command = [sys.executable, "-c", FRAME.format(program), str(path)]
                kilobytes = int(subprocess.check_output(command, env=ONE_THREAD))
                speed = seconds / (time.perf_counter() - started)
                rows[f"{seconds} s, {name}"] = {
                    "times real time": round(speed),
                    "MB": kilobytes // 1024,
                }
    print(Table("24-bit FLAC, including the start of the process", rows).text())


if __name__ == "__main__":
    main()
