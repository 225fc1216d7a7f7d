"""What search reads: sounds and moments, with the label that counts for each."""

from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from soundsearch.conf import sound_model_label
from soundsearch.models.base import Row
from soundsearch.models.categories import MAX_PATH
from soundsearch.text.vocabulary import LABEL_CHOICES


class State(models.TextChoices):
    PENDING = "pending", _("pending")
    DONE = "done", _("done")
    SKIPPED = "skipped", _("skipped")
    FAILED = "failed", _("failed")


class Labelled(Row):
    """The label is a moderator's correction if there is one, and else the prediction."""

    label = models.CharField(_("label"), max_length=16, blank=True, choices=LABEL_CHOICES)
    probability = models.FloatField(_("probability"), default=0)
    revision = models.BigIntegerField(default=0)
    """The id of the correction in force, or 0. A moderator's change names the one that they saw."""
    category = models.CharField(_("category"), max_length=MAX_PATH, blank=True, null=True)  # noqa: DJ001
    """A category's path, or a parent. It may be null, so that adding it rewrites no table."""
    reviewer = models.CharField(max_length=64, blank=True)
    reserved_until = models.DateTimeField(null=True, blank=True)
    """Keeps two moderators' queues from showing the same thing."""

    class Meta:
        abstract = True


class Entry(Labelled):
    """One sound of the host, with all that search filters and ranks by."""

    # No constraint, cascade or reverse name: the host's deletes and names stay its own.
    sound = models.OneToOneField(
        sound_model_label(), models.DO_NOTHING, db_constraint=False, related_name="+"
    )
    doubt = models.FloatField(default=0, db_index=True)
    """How much a review would teach the model. 0 keeps the sound out of the review queue."""
    duration = models.FloatField(_("length"), null=True, blank=True)
    measured = models.BooleanField(default=False)
    """Whether `duration` was decoded, rather than taken from the host."""
    downloads = models.BigIntegerField(default=0)
    state = models.CharField(_("state"), max_length=8, choices=State.choices, default=State.PENDING)
    tag_terms = models.TextField(blank=True)
    title_terms = models.TextField(blank=True)
    other_terms = models.TextField(blank=True, default="")
    plain_words = models.TextField(blank=True, default="")
    facts = models.TextField(blank=True, default="")
    """The other fields of `engines.schema`, as JSON. The index reads these five columns."""
    reason = models.TextField(_("reason"), blank=True)
    text_version = models.CharField(max_length=16, blank=True)
    row_version = models.CharField(max_length=16, blank=True)
    """A hash of what is read from the host's own row, so that one query tells if a save matters."""
    file_name = models.CharField(max_length=16, blank=True)
    """A hash of the file's name. A new name shows a new file without asking the storage."""
    audio_version = models.CharField(max_length=16, blank=True)
    """A cheap sign that the file may have changed."""
    audio_digest = models.CharField(max_length=32, blank=True)
    """A hash of the bytes last analysed, which tells whether it really has."""
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("sound")
        verbose_name_plural = _("sounds")
        default_permissions = ()
        permissions = (("relabel", _("Can relabel sounds and retrain the model")),)
        indexes = (
            models.Index(fields=["label", "probability", "id"], name="soundsearch_entry_label"),
            models.Index(fields=["state", "finished_at"], name="soundsearch_entry_state"),
            models.Index(fields=["revision", "probability"], name="soundsearch_entry_review"),
        )

    def __str__(self) -> str:
        return f"#{self.sound_id}"


class Moment(Labelled):
    """A stretch of a long recording that holds one event. Times are in seconds."""

    entry = models.ForeignKey(Entry, models.CASCADE, db_index=False)
    start = models.FloatField(_("start"))
    end = models.FloatField(_("end"))
    duration = models.FloatField(_("length"))
    predicted = models.CharField(max_length=16, blank=True, choices=LABEL_CHOICES)
    """What the classifier heard. Empty in a row that stands for a correction."""
    rank = models.IntegerField(null=True, blank=True)
    """1 for the recording's likeliest moment of this event. None keeps it out of search."""
    peaks = models.BinaryField()
    predicted_probability = models.FloatField(null=True, blank=True)
    original_label = models.CharField(max_length=16, blank=True, default="")
    original_probability = models.FloatField(null=True, blank=True)
    """What the segmentation gave, kept from the first re-scoring on."""
    within = models.FloatField(null=True, blank=True)
    """Set for an excerpt, which only search shows: the length of the moment that it is part of."""
    feature_row = models.IntegerField(null=True, blank=True)
    """Its row of `Analysis.moment_features`, which it may share with its neighbours."""

    class Meta:
        verbose_name = _("moment")
        verbose_name_plural = _("moments")
        default_permissions = ()
        indexes = (
            models.Index(fields=["label", "probability", "id"], name="soundsearch_moment_label"),
            models.Index(fields=["entry", "label", "probability"], name="soundsearch_moment_entry"),
            models.Index(
                fields=["revision", "probability", "id"], name="soundsearch_moment_review"
            ),
        )

    def __str__(self) -> str:
        return f"{self.start:.2f}–{self.end:.2f} s"


def sound_key(text: str) -> Any:
    """The host's primary key that this text spells, if it could be one."""
    field = Entry._meta.get_field("sound").target_field
    with suppress(ValidationError):
        key = field.to_python(text)
        field.run_validators(key)
        # Django 4.2 has no validator for the size of SQLite's integers.
        return None if isinstance(key, int) and key.bit_length() > 63 else key
    return None
