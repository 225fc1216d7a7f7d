"""Small sites that host the app. Each has a `library` module, through which tests add sounds."""

from celery import Celery

app = Celery("hosts")
app.config_from_object("django.conf:settings", namespace="CELERY")
