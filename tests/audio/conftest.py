import json

import pytest

from classifier.cli import main
from tests.sounds import clip

DATASET = {"impact": "door", "wind": "gusts", "splash": "splash", "music": "tune"}


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for label, name in DATASET.items():
        (folder / label).mkdir()
        for seed in range(1, 7):
            (folder / label / f"{seed}.wav").write_bytes(clip(name, seed))
    return folder


@pytest.fixture
def run(capsys):
    """Run a command with --json, and return its status, its objects and its standard error."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        output = capsys.readouterr()
        return status, [json.loads(line) for line in output.out.splitlines()], output.err

    return run
