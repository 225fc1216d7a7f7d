from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SoundSearchConfig(AppConfig):
    name = "soundsearch"
    verbose_name = _("Sound search")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # Importing registers the checks, and the tasks even where the host does not autodiscover.
        from soundsearch import checks, hooks, tasks  # noqa: F401
        from soundsearch.work import recovery  # noqa: F401

        hooks.connect()
