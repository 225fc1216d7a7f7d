"""For loopback only. It reads `DATABASE_URL`, `REDIS_URL`, `DEMO_DIR` and `DEMO_ENCODER`."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

from classifier.encoder.folders import DEFAULT_ENCODER
from demo.secrets import stored_secret

DEMO_DIR = Path(os.environ.get("DEMO_DIR") or Path(__file__).parent.parent / ".demo").resolve()
DEMO_DIR.mkdir(parents=True, exist_ok=True)

SECRET_KEY = stored_secret(DEMO_DIR / "secret-key", 32)
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "demo.urls"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
MEDIA_URL, MEDIA_ROOT = "/media/", DEMO_DIR / "media"

INSTALLED_APPS = [
    "demo.sounds",
    "soundsearch",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.server": {"level": "ERROR"}, "django.request": {"level": "ERROR"}},
}

DATABASES: dict[str, Any]
if url := os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DEMO_DIR / "db.sqlite3"}
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # The site and the worker write at once: readers must not block, and writers must queue.
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }

if url := os.environ.get("REDIS_URL"):
    CELERY_BROKER_URL = url
else:
    CELERY_BROKER_URL = f"sqla+sqlite:///{DEMO_DIR / 'broker.sqlite3'}"
    # With a polled broker, a prefetch limit makes the worker idle 2 s after every few tasks.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BEAT_SCHEDULE_FILENAME = str(DEMO_DIR / "beat")
CELERY_BEAT_SCHEDULE = {"soundsearch": {"task": "soundsearch.reconcile", "schedule": 60}}

_ENCODER = os.environ.get("DEMO_ENCODER") or DEFAULT_ENCODER
SOUNDSEARCH_SOUND_MODEL = "sounds.Sound"
SOUNDSEARCH = {
    "SOURCE": "demo.sounds.search.DemoSource",
    "TAGS_FIELD": "tags",
    "DESCRIPTION_FIELD": "description",
    "DOWNLOADS_FIELD": "downloads",
    "FIELDS": {
        "author": {"choice": "author", "searchable": True},
        "licence": {"choice": "licence"},
        "pack": {"group": "pack"},
        "created": {"date": "created"},
    },
    "RECONCILE_INTERVAL": 60,
    "ENCODER": None if _ENCODER.lower() == "none" else _ENCODER,
    "VECTOR_CACHE": DEMO_DIR / "vectors",
}
