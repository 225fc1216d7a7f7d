"""What the hosts share. A worker that a test starts learns the rest from its environment."""

import json
import os
import tempfile
from pathlib import Path

import dj_database_url

SECRET_KEY = "only for tests"
USE_TZ = True
ALLOWED_HOSTS = ["testserver", "localhost"]
ROOT_URLCONF = "tests.hosts.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STATIC_URL, MEDIA_URL = "/static/", "/media/"
MEDIA_ROOT = os.environ.get("HOST_MEDIA_ROOT", "")
CELERY_BROKER_URL = os.environ.get("HOST_BROKER_URL", "memory://")
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
OVERRIDES = {"ENCODER": None, **json.loads(os.environ.get("HOST_SOUNDSEARCH", "{}"))}

if url := os.environ.get("HOST_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
else:
    # A file, so that a worker can open it too, and otherwise as `startproject` sets it up.
    name = str(Path(tempfile.gettempdir(), f"soundsearch-test-{os.getpid()}.sqlite3"))
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "TEST": {"NAME": name}}
    }
DATABASES["default"]["NAME"] = os.environ.get("HOST_DATABASE_NAME", DATABASES["default"]["NAME"])

INSTALLED_APPS = [
    *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages")),
    "django.contrib.staticfiles",
    "soundsearch",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
