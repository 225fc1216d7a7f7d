"""The same tests as the embedded engine passes."""

from tests.app.test_categories import *  # noqa: F403
from tests.app.test_engine import *  # noqa: F403
from tests.app.test_relevance import *  # noqa: F403
from tests.app.test_search import *  # noqa: F403
from tests.app.test_typing import *  # noqa: F403
from tests.app.test_visibility import *  # noqa: F403
from tests.hosts.freesound.test_fields import *  # noqa: F403
