"""Skip a test whose program or data is missing, and say why. In CI, fail instead."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def missing(reason):
    if os.environ.get("SOUNDSEARCH_NO_SKIPS"):
        pytest.fail(f"{reason}, and SOUNDSEARCH_NO_SKIPS is set")
    pytest.skip(reason)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not installed")


def recordings(name):
    folder = Path(os.environ.get("SOUNDS", ROOT.parent / "shared" / "sounds"), name)
    return folder if folder.exists() else missing(f"the real recordings are not at {folder}")


def module(name):
    return find_spec(name) or missing(f"{name} is not installed")


@cache
def pgvector():
    from tests.servers import PostgreSQL

    with PostgreSQL() as server:
        has_it = server.has_extension("vector")
    return has_it or missing("PostgreSQL lacks pgvector")
