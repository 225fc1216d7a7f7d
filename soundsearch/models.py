"""The app's own rows. Features, predictions and work are kept apart from the searchable entry."""

import uuid

import numpy as np
from django.db import models, router, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from soundsearch.conf import sound_model_label
from soundsearch.vocabulary import LABEL_CHOICES


class State(models.TextChoices):
    PENDING = "pending", _("pending")
    DONE = "done", _("done")
    SKIPPED = "skipped", _("skipped")
    FAILED = "failed", _("failed")


class Priority(models.IntegerChoices):
    UPLOAD = 0
    LONG_UPLOAD = 1
    BACKFILL = 2


class Entry(models.Model):
    """One sound of the host, with all that search filters and ranks by."""

    # No constraint, cascade or reverse name: the host's deletes and names stay its own.
    sound = models.OneToOneField(
        sound_model_label(), models.DO_NOTHING, db_constraint=False, related_name="+"
    )
    label = models.CharField(_("label"), max_length=16, blank=True, choices=LABEL_CHOICES)
    probability = models.FloatField(_("probability"), default=0)
    duration = models.FloatField(_("length"), null=True, blank=True)
    measured = models.BooleanField(default=False)
    """Whether `duration` was decoded, rather than taken from the host."""
    downloads = models.BigIntegerField(default=0)
    state = models.CharField(_("state"), max_length=8, choices=State.choices, default=State.PENDING)
    tag_terms = models.TextField(blank=True)
    title_terms = models.TextField(blank=True)
    reason = models.TextField(_("reason"), blank=True)
    text_version = models.CharField(max_length=16, blank=True)
    audio_version = models.CharField(max_length=16, blank=True)
    """A cheap sign that the file may have changed."""
    audio_digest = models.CharField(max_length=32, blank=True)
    """A hash of the bytes last analysed, which tells whether it really has."""
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("sound label")
        verbose_name_plural = _("sound labels")
        indexes = (
            models.Index(fields=["label", "probability"], name="soundsearch_entry_label"),
            models.Index(fields=["state", "finished_at"], name="soundsearch_entry_state"),
        )

    def __str__(self) -> str:
        return f"#{self.sound_id}"


class Analysis(models.Model):
    """What decoding gave. A new model classifies from this, and decodes nothing."""

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    feature_key = models.CharField(max_length=200)
    """The feature set and its version, which fix the meaning of `features`."""
    segmentation = models.CharField(max_length=16, blank=True)
    """What found the moments. Empty for a short sound."""
    sample_rate = models.IntegerField(default=0)
    peaks = models.BinaryField()
    features = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.feature_key} of entry {self.pk}"


class Prediction(models.Model):
    """What the model made of the features."""

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    model = models.CharField(max_length=16, db_index=True)
    label = models.CharField(max_length=16, choices=LABEL_CHOICES)
    probability = models.FloatField()
    kind_probabilities = models.JSONField()
    event_probabilities = models.JSONField()

    def __str__(self) -> str:
        return f"{self.label} {self.probability:.0%}"


class Moment(models.Model):
    """A stretch of a long recording that holds one event. Times are in seconds."""

    entry = models.ForeignKey(Entry, models.CASCADE)
    start = models.FloatField(_("start"))
    end = models.FloatField(_("end"))
    duration = models.FloatField(_("length"))
    label = models.CharField(_("label"), max_length=16, blank=True, choices=LABEL_CHOICES)
    probability = models.FloatField(_("probability"))
    rank = models.IntegerField(null=True, blank=True)
    """1 for the recording's likeliest moment of this event. None keeps it out of search."""
    peaks = models.BinaryField()

    class Meta:
        verbose_name = _("moment")
        verbose_name_plural = _("moments")
        indexes = (models.Index(fields=["label", "probability"], name="soundsearch_moment_label"),)

    def __str__(self) -> str:
        return f"{self.start:.2f}–{self.end:.2f} s"


class Vector(models.Model):
    """The place of a whole sound, or else of a moment, in the similarity space."""

    entry = models.OneToOneField(Entry, models.CASCADE, null=True)
    moment = models.OneToOneField(Moment, models.CASCADE, null=True)
    space = models.CharField(max_length=16)
    stored_at = models.DateTimeField(auto_now=True, db_index=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"vector {self.pk}"


class Example(models.Model):
    """A file that a visitor searches by."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sender = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    """Like `sender`, a keyed hash. It serves the rate limit."""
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
    audio = models.BinaryField()
    """Emptied as soon as a worker takes it."""

    def __str__(self) -> str:
        return str(self.pk)


class Job(models.Model):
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
        indexes = (
            models.Index(fields=["published", "priority", "entry"], name="soundsearch_job_order"),
        )

    def __str__(self) -> str:
        return f"analysis of entry {self.pk}"


class Sweep(models.Model):
    """The one row that says how far the reconcile has come."""

    cursor = models.TextField(blank=True)
    """The key of the last sound checked, while a periodic sweep is under way."""
    advanced_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"reconcile finished at {self.finished_at}"


def packed(numbers: np.ndarray) -> bytes:
    """Features and vectors are stored as little-endian float32."""
    return numbers.astype("<f4").tobytes()


def unpacked(data: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(data, "<f4")


def database() -> str:
    return router.db_for_write(Entry)


def atomic() -> transaction.Atomic:
    """Begin such a block with a write: SQLite waits for a lock then, but not after a read."""
    return transaction.atomic(using=database())
