from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage


class BucketStorage(Storage):
    """Like an object store: it has no `path()`, and its files have no descriptor."""

    def _object(self, name):
        return Path(settings.MEDIA_ROOT, name.encode().hex())

    def _save(self, name, content):
        self._object(name).write_bytes(content.read())
        return name

    def _open(self, name, mode="rb"):
        return ContentFile(self._object(name).read_bytes(), name)

    def exists(self, name):
        return self._object(name).exists()

    def size(self, name):
        return self._object(name).stat().st_size

    def get_modified_time(self, name):
        return self._object(name).stat().st_mtime_ns

    def url(self, name):
        return f"https://bucket.example/{name}"
