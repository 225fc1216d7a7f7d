import uuid

from django.conf import settings
from django.db import models
from taggit.managers import TaggableManager
from taggit.models import GenericUUIDTaggedItemBase, TaggedItemBase

from tests.hosts.portal.storage import BucketStorage


class Tagging(GenericUUIDTaggedItemBase, TaggedItemBase):
    pass


class Recording(models.Model):
    key = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.TextField()
    story = models.TextField(blank=True)
    audio = models.FileField(storage=BucketStorage())
    length = models.DurationField(null=True)
    plays = models.IntegerField(default=0)
    listed = models.BooleanField(default=True)
    shared_with = models.ManyToManyField(settings.AUTH_USER_MODEL)
    tags = TaggableManager(through=Tagging)

    def __str__(self):
        return self.name

    def get_absolute_url(self):
        return f"/recordings/{self.pk}/"
