from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SoundSearchConfig(AppConfig):
    name = "soundsearch"
    verbose_name = _("Sound search")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # Importing registers the checks, and the tasks even where the host does not autodiscover.
        for name in ("checks", "tasks", "work.recovery"):
            import_module(f"soundsearch.{name}")
        import_module("soundsearch.indexing.hooks").connect()
