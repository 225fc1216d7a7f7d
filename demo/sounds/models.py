import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


def storage_name(sound: "Sound", filename: str) -> str:
    return f"{secrets.token_hex(6)}/{filename}"


class Tag(models.Model):
    name = models.TextField(unique=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Sound(models.Model):
    title = models.TextField()
    description = models.TextField(blank=True)
    file = models.FileField(upload_to=storage_name, max_length=200, db_index=True)
    tags = models.ManyToManyField(Tag, blank=True)
    is_public = models.BooleanField("public", default=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    downloads = models.PositiveIntegerField(default=0)
    author = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    pack = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    credit = models.TextField(blank=True)
    upload_token = models.UUIDField(null=True, unique=True, editable=False)
    imported_from = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("sound", args=[self.pk])

    def is_editable_by(self, user: Any) -> bool:
        return bool(user.is_staff or (user.is_authenticated and self.owner_id == user.pk))


def tags_named(names: list[str]) -> list[Tag]:
    cleaned = {name.strip() for name in names} - {""}
    return [Tag.objects.get_or_create(name=name)[0] for name in sorted(cleaned)]


def visible_to(user: Any) -> models.QuerySet[Sound]:
    if user.is_staff:
        return Sound.objects.all()
    own = models.Q(owner=user) if user.is_authenticated else models.Q()
    return Sound.objects.filter(models.Q(is_public=True) | own)
