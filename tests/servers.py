"""Real servers on loopback, each with its own port and folder, that a test may stop and start."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen
from weakref import WeakSet

from tests import needs


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    def __init__(self, *command, **environment):
        self.command, self.environment = list(map(str, command)), environment
        self.process = None

    def start(self, **options):
        self.process = subprocess.Popen(
            self.command,
            cwd=needs.ROOT,
            env={**os.environ, **self.environment},
            start_new_session=True,
            **options,
        )

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()


class Redis(Process):
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        super().__init__(needs.program("redis-server"), *options)

    def start(self):
        super().start(stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))


class Worker(Process):
    """A prefork Celery worker of the host under test."""

    started = WeakSet()

    def __init__(self, concurrency=2):
        from django.conf import settings
        from django.db import connection

        from tests.hosts import app

        options = "--pool prefork --without-mingle --without-gossip --without-heartbeat"
        queue = settings.SOUNDSEARCH.get("QUEUE", "celery")
        command = f"-m celery -q -A tests.hosts worker -c {concurrency} -Q {queue} {options}"
        super().__init__(
            sys.executable,
            *command.split(),
            DJANGO_SETTINGS_MODULE=os.environ["DJANGO_SETTINGS_MODULE"],
            HOST_BROKER_URL=app.conf.broker_write_url,
            HOST_DATABASE_NAME=connection.settings_dict["NAME"],
            HOST_MEDIA_ROOT=str(settings.MEDIA_ROOT),
            HOST_SOUNDSEARCH=json.dumps(settings.SOUNDSEARCH),
        )

    def start(self):
        super().start()
        self.started.add(self)

    def shut_down(self):
        """It finishes its tasks, and gives its other messages back to the broker."""
        self.process.terminate()
        self.process.wait(60)


class PostgreSQL:
    def __init__(self, folder=None, port=None):
        # Debian keeps the server's programs off the PATH.
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), reverse=True)
        self.pg_ctl = os.environ.get("PG_CTL") or needs.program("pg_ctl", *debian)
        self.folder, self.port = folder or tempfile.mkdtemp(), port or free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def control(self, *arguments):
        command = [self.pg_ctl, "--silent", "--pgdata", self.folder, *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off -c shared_buffers=1GB"
        options += " -c random_page_cost=1.1 -c max_wal_size=8GB"  # As for a server on an SSD.
        options += " -c maintenance_work_mem=2GB"  # pgvector builds its graphs in this.
        self.control("start", "--wait", "--log", f"{self.folder}/log", "-o", options)

    def stop(self):
        self.control("stop", "--mode", "immediate")

    def has_extension(self, name):
        import psycopg

        with psycopg.connect(self.url) as connection:
            known = connection.execute("SELECT name FROM pg_available_extensions")
            return (name,) in known.fetchall()

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self.control("initdb", "-o", "-U postgres -A trust -E UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class OpenSearch(Process):
    """A node with no security plugin. One that joins a `leader` only holds data."""

    def __init__(self, leader=None, *, optimised=False):
        program = os.environ.get("OPENSEARCH") or needs.program("opensearch")
        self.folder, self.port, self.transport = Path(tempfile.mkdtemp()), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        settings = {
            "node.name": f"node-{self.port}",
            "node.roles": ["data"] if leader else ["cluster_manager", "data"],
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder),
            "discovery.seed_hosts": [f"127.0.0.1:{(leader or self).transport}"],
            "cluster.initial_cluster_manager_nodes": [f"node-{(leader or self).port}"],
            "indices.requests.cache.size": "0%",  # A benchmark's repeated words must not be free.
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        agent = "21-:-javaagent:agent/opensearch-agent.jar"
        # Without the optimising compiler, it starts in half the time.
        brief = [] if optimised else ["-XX:TieredStopAtLevel=1"]
        files = {
            "opensearch.yml": json.dumps(settings),
            "jvm.options": "\n".join(["-Xmx3g", "-XX:+UseSerialGC", agent, *brief]),
            "log4j2.properties": "rootLogger.level = warn\n",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        if self.user:
            shutil.chown(self.folder, self.user)
        folders = dict.fromkeys(["OPENSEARCH_PATH_CONF", "OPENSEARCH_TMPDIR"], str(self.folder))
        # conda-forge puts Java beside the program, and otherwise sets this only on activation.
        java = Path(program).parents[1] / "lib/jvm"
        home = {"OPENSEARCH_JAVA_HOME": str(java)} if java.exists() else {}
        super().__init__(program, **folders, **home)

    def start(self):
        super().start(user=self.user)
        wait_for(lambda: is_listening(self.port) or self.process.poll(), 180)
        self.wait_for_health("yellow")

    def wait_for_health(self, status, nodes=">=1"):
        wanted = urlencode({"wait_for_status": status, "wait_for_nodes": nodes, "timeout": "90s"})
        urlopen(f"{self.url}/_cluster/health?{wanted}").close()

    def __exit__(self, *error):
        self.kill()
        shutil.rmtree(self.folder)
