"""Work that is owed or under way."""

import uuid

from django.db import models
from django.utils import timezone

from soundsearch.models.base import Row
from soundsearch.models.library import Entry, State


class Priority(models.IntegerChoices):
    UPLOAD = 0
    LONG_UPLOAD = 1
    BACKFILL = 2


class Job(Row):
    """An analysis that is still owed. This row is the truth; a broker's message is a reminder."""

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    priority = models.SmallIntegerField(choices=Priority.choices)
    force = models.BooleanField(default=False)
    published = models.BooleanField(default=False)
    attempts = models.SmallIntegerField(default=0)
    queued_at = models.DateTimeField(default=timezone.now)
    available_at = models.DateTimeField(default=timezone.now)
    """In the future while a worker holds the job, or while it waits for another attempt."""
    holder = models.UUIDField(null=True, blank=True)

    class Meta:
        default_permissions = ()
        indexes = (
            models.Index(fields=["published", "priority", "entry"], name="soundsearch_job_order"),
            models.Index(
                fields=["available_at"],
                condition=models.Q(holder__isnull=False),
                name="soundsearch_job_held",
            ),
        )

    def __str__(self) -> str:
        return f"analysis of entry {self.pk}"


class QueryFile(Row):
    """A file that a visitor searches by."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sender = models.CharField(max_length=64)
    """A keyed hash of the user or the cookie."""
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    announced = models.BooleanField(default=True)
    taken_at = models.DateTimeField(null=True, blank=True)
    state = models.CharField(max_length=8, choices=State.choices, default=State.PENDING)
    reason = models.TextField(blank=True)
    label = models.CharField(max_length=16, blank=True)
    probability = models.FloatField(default=0)
    duration = models.FloatField(default=0)
    peaks = models.BinaryField(default=b"")
    vector = models.BinaryField(default=b"")
    embedding_space = models.CharField(max_length=16, blank=True, default="")
    embedding = models.BinaryField(default=b"")
    name = models.CharField(max_length=200, blank=True, default="")
    audio = models.BinaryField()
    """Emptied as soon as a worker takes it."""

    class Meta:
        db_table = "soundsearch_example"
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)


class Sweep(Row):
    """The one row that says how far the reconcile has come."""

    cursor = models.TextField(blank=True)
    """The key of the last sound checked, unless that was the last of all."""
    left = models.BigIntegerField(default=0)
    """How many more sounds the periodic run that is under way will check."""
    advanced_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    totals = models.JSONField(default=dict)
    """The counts that take too long on a large library for the status page to make them."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"reconcile finished at {self.finished_at}"


class EncoderReport(Row):
    """What a worker last found when it looked for the encoder, for machines that have none."""

    name = models.TextField(primary_key=True)
    key = models.CharField(max_length=32, blank=True)
    space = models.CharField(max_length=16, blank=True)
    problem = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
