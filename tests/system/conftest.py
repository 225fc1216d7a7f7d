import json
import os
import re
import subprocess
import sys
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests import needs
from tests.servers import Process, free_port, wait_for


class Demo(Process):
    """`python manage.py demo`, as a user starts it."""

    def __init__(self, home, *arguments, encoder="none"):
        port = free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", home / "log"
        super().__init__(
            *(sys.executable, "manage.py", "demo", *arguments, "--port", port),
            DJANGO_SETTINGS_MODULE="demo.settings",
            DEMO_DIR=str(home),
            DEMO_ENCODER=str(encoder),
            DATABASE_URL="",
            REDIS_URL="",
        )

    def start(self):
        with self.log.open("w") as log:
            super().start(stdout=log)
        self.password = wait_for(lambda: re.search(r"password (\w+)", self.log.read_text()))[1]
        wait_for(lambda: json.loads(self.manage("soundsearch_status", "--json"))["pending"] == 0)

    def manage(self, *arguments):
        environment = {**os.environ, **self.environment}
        command = [sys.executable, "manage.py", *arguments]
        return subprocess.check_output(command, cwd=needs.ROOT, env=environment, text=True)

    def search(self, **parameters):
        with urlopen(f"{self.url}/soundsearch/api/search/?{urlencode(parameters)}") as response:
            return json.load(response)

    def log_in(self, page):
        page.goto(f"{self.url}/accounts/login/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(self.password)
        page.get_by_role("button", name="Log in").click()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("demo")) as site:
        yield site
