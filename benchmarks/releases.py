"""An earlier release of the app, to measure beside this one."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def checkout(commit: str) -> Iterator[Path]:
    source = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(source)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)
