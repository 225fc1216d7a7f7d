"""Install the built package in a new project outside the checkout, as the README says."""

import os
import re
import subprocess
import sys

from tests import needs
from tests.sounds import clip

MODEL = """
from django.db import models

class Sound(models.Model):
    title = models.TextField()
    tags = models.TextField()
    file = models.FileField()
    is_public = models.BooleanField(default=True)
"""
VISIT = """
from django.contrib.staticfiles import finders
from django.test import Client
from sounds.models import Sound
import soundsearch

Sound.objects.create(title="Old door", file="door.wav")
page = Client(HTTP_HOST="localhost").get("/soundsearch/", {"query": "door + impact"})
print("Old door" in page.content.decode(), finders.find("soundsearch/player.js"))
"""


def readme_snippet(filename):
    readme = (needs.ROOT / "README.md").read_text()
    return re.search(rf"^# {filename}\n(.*?)^(?:# \S+\.py$|```)", readme, re.M | re.S)[1]


def test_a_wheel_works_in_a_new_project(tmp_path):
    packages, site = tmp_path / "packages", tmp_path / "site"
    site.mkdir()
    environment = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    environment["HF_HUB_OFFLINE"] = "1"

    def python(*arguments):
        variables = {**environment, "PYTHONPATH": str(packages)}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=site, env=variables, text=True)

    def append(name, text):
        with (site / name).open("a") as file:
            file.write(f"\n{text}\n")

    python("-m", "build", "--no-isolation", "--outdir", tmp_path, needs.ROOT)
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 35_000_000
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", packages, wheel)
    assert not (packages / "demo").exists()
    python("-m", "django", "startproject", "mysite", ".")
    python("manage.py", "startapp", "sounds")
    append("sounds/models.py", MODEL)
    append("mysite/settings.py", 'INSTALLED_APPS += ["sounds"]\nCELERY_TASK_ALWAYS_EAGER = True')
    python("manage.py", "makemigrations")
    (site / "door.wav").write_bytes(clip("door"))

    append("mysite/settings.py", readme_snippet("settings.py"))
    append("mysite/urls.py", readme_snippet("urls.py"))
    append("mysite/__init__.py", readme_snippet("mysite/__init__.py"))
    python("manage.py", "migrate")
    found, script = python("manage.py", "shell", "-v", "0", "-c", VISIT).split()
    assert (found, script.startswith(str(packages))) == ("True", True)
