from django.apps import AppConfig


class SoundsConfig(AppConfig):
    name = "demo.sounds"

    def ready(self) -> None:
        # Loaded here and not by the package, so that importing the synthesiser starts nothing.
        from demo import celery  # noqa: F401
