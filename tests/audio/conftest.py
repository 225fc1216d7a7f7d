import json

import pytest

from classifier.cli import main


@pytest.fixture
def run(capsys):
    """Run a command with --json, and return its status, its objects and its standard error.

    It uses the light model, unless it is given an encoder.
    """

    def run(*arguments, encoder="none"):
        chosen = ["--encoder", str(encoder)] if encoder else []
        status = main([*map(str, arguments), *chosen, "--json"])
        output = capsys.readouterr()
        return status, [json.loads(line) for line in output.out.splitlines()], output.err

    return run
