import json

import pytest

from classifier.cli import main


@pytest.fixture
def run(capsys):
    """Run a command with --json, and return its status, its objects and its standard error."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        output = capsys.readouterr()
        return status, [json.loads(line) for line in output.out.splitlines()], output.err

    return run
