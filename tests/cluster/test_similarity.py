"""pgvector's neighbours, filtered by the cluster."""

from tests.app.test_similarity import *  # noqa: F403

del backend  # noqa: F821  The cluster has only one.
