"""Each benchmark runs at a tiny size, and fails by itself if it measures nothing."""

import os
import subprocess
import sys

import pytest

from tests import needs

RUNS = [
    "descriptions",
    "descriptors",
    "interfaces files",
    "interfaces library",
    "learning queue",
    "learning rescoring",
    "long_recordings planted",
    "long_recordings speed",
    "robustness",
    "scale opensearch",
    "scale sqlite",
    "search_quality",
    "similarity",
    "site_classes",
    "speed",
    "uploads",
]


def test_no_benchmark_is_left_out():
    files = (needs.ROOT / "benchmarks").glob("*.py")
    programs = {file.stem for file in files if '== "__main__"' in file.read_text()}
    assert programs == {run.split()[0] for run in RUNS}


@pytest.mark.parametrize("run", RUNS)
def test_a_benchmark_measures_something(run, clap):
    for peer in ("essentia", "transformers", "watson"):
        needs.module(peer)
    if "opensearch" in run:
        needs.program(os.environ.get("OPENSEARCH", "opensearch"))
    if run in ("similarity", "scale opensearch"):
        needs.pgvector()
    environment = {**os.environ, "BENCHMARK_TINY": "1", "SOUNDS": needs.recordings("esc50").parent}
    command = [sys.executable, "-m", *f"benchmarks.{run}".split()]
    done = subprocess.run(command, cwd=needs.ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
