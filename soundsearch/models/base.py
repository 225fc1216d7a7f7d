from django.db import models

from soundsearch.models.transactions import LockingQuerySet


class Row(models.Model):
    """The base of the app's models."""

    objects = LockingQuerySet.as_manager()

    class Meta:
        abstract = True
