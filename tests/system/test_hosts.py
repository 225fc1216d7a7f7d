"""Run the app's behaviour tests again, on the other hosts and on PostgreSQL."""

import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from tests import needs
from tests.servers import PostgreSQL


@pytest.mark.parametrize(
    ("host", "database", "paths"),
    [
        ("freesound", "postgresql", "tests/app tests/hosts/freesound"),
        ("portal", "sqlite", "tests/app tests/hosts/portal"),
        ("plain", "postgresql", "tests/faults"),
        ("freesound", "postgresql", "tests/cluster"),
    ],
)
def test_the_app_behaves_alike_on_every_host(host, database, paths):
    if "faults" in paths:
        needs.program("redis-server")
    if "cluster" in paths:
        needs.program(os.environ.get("OPENSEARCH", "opensearch"))
        needs.pgvector()
    with PostgreSQL() if database == "postgresql" else nullcontext() as server:
        environment = {**os.environ, "DJANGO_SETTINGS_MODULE": f"tests.hosts.{host}.settings"}
        if server:
            environment |= {
                "HOST_DATABASE_URL": server.url,
                "HOST_POSTGRESQL_FOLDER": server.folder,
            }
        command = [sys.executable, "-m", "pytest", "-q", *paths.split()]
        run = subprocess.run(
            command, cwd=needs.ROOT, env=environment, text=True, stdout=subprocess.PIPE
        )
    assert run.returncode == 0, run.stdout
