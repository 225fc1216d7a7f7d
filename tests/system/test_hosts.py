"""Run the app's behaviour tests again, on the other hosts and on PostgreSQL."""

import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from tests import needs
from tests.servers import PostgreSQL


@pytest.mark.parametrize(
    ("host", "database"),
    [("freesound", "postgresql"), ("portal", "postgresql"), ("portal", "sqlite")],
)
def test_the_app_behaves_alike_on_every_host(host, database):
    with PostgreSQL() if database == "postgresql" else nullcontext() as server:
        environment = {**os.environ, "DJANGO_SETTINGS_MODULE": f"tests.hosts.{host}.settings"}
        if server:
            environment["HOST_DATABASE_URL"] = server.url
        command = [sys.executable, "-m", "pytest", "-q", "tests/app", f"tests/hosts/{host}"]
        run = subprocess.run(
            command, cwd=needs.ROOT, env=environment, text=True, stdout=subprocess.PIPE
        )
    assert run.returncode == 0, run.stdout
