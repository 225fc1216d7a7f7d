import pytest

from soundsearch.engines import pgvector
from tests.app.conftest import moderator, visit
from tests.servers import OpenSearch

__all__ = ["moderator", "visit"]


@pytest.fixture(scope="session")
def node():
    with OpenSearch() as server:
        yield server


@pytest.fixture(autouse=True)
def on_the_cluster(library, configure, node, monkeypatch):
    # No worker runs here, so each search brings the cluster up to date by itself.
    monkeypatch.setattr("soundsearch.engines.opensearch.following.LAG_SECONDS", 0)
    configure(SEARCH_ENGINE=node.url, VECTOR_BACKEND="pgvector")
    pgvector.build()
