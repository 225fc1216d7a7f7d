import json
import subprocess
import sys

import pytest

from tests import needs


@pytest.mark.parametrize("release", ["format-1", pytest.param("format-2", id="format-2-clap")])
def test_what_a_release_stored_opens_whole(release, request):
    if release != "format-1":
        request.getfixturevalue("clap")
    folder = needs.ROOT / "tests/stored" / release
    command = [sys.executable, "-m", "tests.stored", "describe", folder]
    found = json.loads(subprocess.check_output(command, cwd=needs.ROOT))
    assert found == json.loads((folder / "expected.json").read_text())
