"""A plain site, attached by settings alone."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import INSTALLED_APPS, OVERRIDES

INSTALLED_APPS = ["tests.hosts.plain", *INSTALLED_APPS]
SOUNDSEARCH_SOUND_MODEL = "plain.Sound"
SOUNDSEARCH = {
    "TAGS_FIELD": "keywords",
    "DESCRIPTION_FIELD": "notes",
    "DURATION_FIELD": "seconds",
    "DOWNLOADS_FIELD": "downloads",
    "VISIBLE": {"is_public": True},
    **OVERRIDES,
}
