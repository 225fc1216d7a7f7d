"""Run each module from the checkout, as in `python -m benchmarks.speed`. See docs/benchmarks.md."""

import os
from pathlib import Path

SOUNDS = Path(os.environ.get("SOUNDS", Path(__file__).parents[2] / "shared" / "sounds"))
