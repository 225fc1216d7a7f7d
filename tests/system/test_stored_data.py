import json
import subprocess
import sys

import pytest

from tests import needs


@pytest.mark.parametrize("release", ["format-1"])
def test_what_a_release_stored_opens_whole(release):
    folder = needs.ROOT / "tests/stored" / release
    command = [sys.executable, "-m", "tests.stored", "describe", folder]
    found = json.loads(subprocess.check_output(command, cwd=needs.ROOT))
    assert found == json.loads((folder / "expected.json").read_text())
