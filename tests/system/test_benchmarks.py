"""Each benchmark runs at a tiny size, and fails by itself if it measures nothing."""

import os
import re
import subprocess
import sys

import pytest

from tests import needs

RUNS = [
    "categories held-out",
    "categories speed",
    "descriptions",
    "descriptors",
    "interfaces files",
    "interfaces library",
    "learning queue",
    "learning rescoring",
    "long_recordings planted",
    "long_recordings speed",
    "relevance both",
    "robustness",
    "scale opensearch",
    "scale sqlite",
    "search_quality",
    "similarity",
    "site_classes",
    "speed",
    "uploads",
]
# The small library of `relevance` keeps whole classes, so its figures can guard the ranking.
BOUNDS = {
    "one word: precision at 10": (0.87, 1),
    "one word: recall": (0.8, 1),
    "one word: wrong moments in the top ten": (0, 0.1),
    "one word: share right": (0.93, 1),
    "typo: precision at 10": (0.9, 1),
    "half word: precision at 10": (0.9, 1),
    "exclusion: none of it in the top ten": (0.9, 1),
    "absent: gives nothing": (0.85, 1),
    "50 sounds: recall": (0.93, 1),
    "long recording by its title: whole in the top ten": (1, 1),
    "a word that one sound has: it is in the top ten": (0.95, 1),
}


def test_no_benchmark_is_left_out():
    files = (needs.ROOT / "benchmarks").glob("*.py")
    programs = {file.stem for file in files if '== "__main__"' in file.read_text()}
    assert programs == {run.split()[0] for run in RUNS}


@pytest.mark.parametrize("run", RUNS)
def test_a_benchmark_measures_something(run, clap):
    for peer in ("essentia", "lancedb", "transformers", "watson"):
        needs.module(peer)
    if "opensearch" in run:
        needs.program(os.environ.get("OPENSEARCH", "opensearch"))
    if run in ("similarity", "scale opensearch"):
        needs.pgvector()
    environment = {**os.environ, "BENCHMARK_TINY": "1", "SOUNDS": needs.recordings("esc50").parent}
    command = [sys.executable, "-m", *f"benchmarks.{run}".split()]
    done = subprocess.run(command, cwd=needs.ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]

    for name, (least, most) in BOUNDS.items() if run.startswith("relevance") else ():
        assert least <= float(re.search(f"{name} +(.+)", done.stdout)[1]) <= most, done.stdout
