import pytest

from soundsearch.engines import pgvector
from tests.app.conftest import visit
from tests.servers import OpenSearch

__all__ = ["visit"]


@pytest.fixture(scope="session")
def node():
    with OpenSearch() as server:
        yield server


@pytest.fixture(autouse=True)
def on_the_cluster(library, configure, node):
    configure(SEARCH_ENGINE=node.url, VECTOR_BACKEND="pgvector")
    pgvector.build()
