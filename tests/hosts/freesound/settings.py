"""A site shaped like Freesound: no FileField, its own tag table, a login for its own API."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import INSTALLED_APPS, OVERRIDES

INSTALLED_APPS = [*INSTALLED_APPS, "rest_framework", "tests.hosts.freesound"]
REST_FRAMEWORK = {
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "ALLOWED_VERSIONS": ["v2"],
}
SOUNDSEARCH_SOUND_MODEL = "freesound.Sound"
SOUNDSEARCH = {
    "SOURCE": "tests.hosts.freesound.search.FreesoundSource",
    "TITLE_FIELD": "original_filename",
    "TAGS_FIELD": "tags",
    "DESCRIPTION_FIELD": "description",
    "DURATION_FIELD": "duration",
    "DOWNLOADS_FIELD": "num_downloads",
    "FIELDS": {
        "author": {"choice": "username", "searchable": True},
        "licence": {"choice": "license"},
        "pack": {"group": "pack__name", "searchable": True},
        "samplerate": {"number": "samplerate", "label": "Sample rate"},
        "created": {"date": "created"},
    },
    "VISIBLE": {"moderation_state": "OK"},
    "API_PERMISSIONS": [],
    "QUEUE": "sound_analysis",
    **OVERRIDES,
}
