"""A site with UUID keys, django-taggit, sounds shared per viewer, and no local paths."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import INSTALLED_APPS, OVERRIDES

INSTALLED_APPS = [*INSTALLED_APPS, "taggit", "tests.hosts.portal"]
# These tables refer to Django's own, so all are created together, without migrations.
MIGRATION_MODULES = dict.fromkeys(["admin", "auth", "contenttypes", "taggit"])
SOUNDSEARCH_SOUND_MODEL = "portal.Recording"
SOUNDSEARCH = {
    "SOURCE": "tests.hosts.portal.search.PortalSource",
    "AUDIO_FIELD": "audio",
    "TITLE_FIELD": "name",
    "TAGS_FIELD": "tags",
    "DESCRIPTION_FIELD": "story",
    "DURATION_FIELD": "length",
    "DOWNLOADS_FIELD": "plays",
    **OVERRIDES,
}
