"""The same tests as the embedded engine passes."""

from tests.app.test_engine import *  # noqa: F403
from tests.app.test_search import *  # noqa: F403
from tests.app.test_typing import *  # noqa: F403
from tests.hosts.freesound.test_fields import *  # noqa: F403

# OpenSearch limits a query's clauses. `test_faults.py` checks the refusal.
del test_the_longest_query_is_answered  # noqa: F821
