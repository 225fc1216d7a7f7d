"""What moderators decide, and the models trained on it."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from soundsearch.models.base import Row
from soundsearch.models.categories import MAX_PATH
from soundsearch.models.library import Entry
from soundsearch.models.site_classes import SiteClass
from soundsearch.text.vocabulary import LABEL_CHOICES


class Authored(Row):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_constraint=False
    )
    author = models.TextField(_("by"), blank=True)
    """The user's name, which outlives their account."""
    made_at = models.DateTimeField(_("when"), default=timezone.now)

    class Meta:
        abstract = True


class Correction(Authored):
    """One change of a label. Together these rows are the history."""

    class Action(models.TextChoices):
        RELABEL = "relabel", _("relabelled")
        CONFIRM = "confirm", _("confirmed")
        REJECT = "reject", _("rejected")
        ANSWER = "answer", _("answered")
        UNDO = "undo", _("undone")
        REPLACED = "replaced", _("audio replaced")
        RESTORED = "restored", _("audio restored")

    entry = models.ForeignKey(Entry, models.CASCADE, null=True)
    """Null once the sound is deleted, which hides the row from everyone."""
    deleted_sound = models.CharField(max_length=255, blank=True, db_index=True)
    deleted_at = models.DateTimeField(null=True, blank=True)
    start = models.FloatField(null=True, blank=True)
    end = models.FloatField(null=True, blank=True)
    """With `start`, the time range of a moment. Both are null for a whole sound."""
    site_class = models.ForeignKey(SiteClass, models.PROTECT, null=True, blank=True)
    """Set if this is an answer about a class of the site's own. The label is then yes or no."""
    is_category = models.BooleanField(default=False, db_index=True)
    """Whether it is about the category. The label is then a path, a parent, or empty for none."""
    action = models.CharField(_("change"), max_length=8, choices=Action.choices)
    previous = models.CharField(_("from"), max_length=MAX_PATH, blank=True, choices=LABEL_CHOICES)
    label = models.CharField(_("to"), max_length=MAX_PATH, blank=True, choices=LABEL_CHOICES)
    active = models.BooleanField(_("in force"), default=False)
    supersedes = models.JSONField(default=list)
    """The ids of the corrections that an undo brings back."""
    suspended = models.BooleanField(default=False)
    """It comes back in force if the sound gets back the audio that it judged."""
    audio_digest = models.CharField(max_length=32, blank=True)
    fingerprint = models.BinaryField(default=b"")
    """Of the audio that it judged. Empty if that could not be decoded."""

    class Meta:
        verbose_name = _("history entry")
        verbose_name_plural = _("history entries")
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(
                fields=["entry", "is_category"],
                condition=models.Q(active=True, start=None, site_class=None),
                name="soundsearch_one_of_each_in_force",
            ),
            models.UniqueConstraint(
                fields=["entry", "site_class"],
                condition=models.Q(active=True),
                name="soundsearch_one_answer_in_force",
            ),
        )

    def __str__(self) -> str:
        change = f"{self.previous or '–'} → {self.label or '–'}"
        subject = _("Category") if self.is_category else self.site_class
        return f"{subject}: {change}" if subject else change


class TrainedModel(Authored):
    """A model trained on this site. It is kept in the database, where every worker can read it."""

    class State(models.TextChoices):
        QUEUED = "queued", _("waiting for a worker")
        TRAINING = "training", _("training")
        READY = "ready", _("ready")
        FAILED = "failed", _("failed")

    state = models.CharField(max_length=8, choices=State.choices, default=State.QUEUED)
    started_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=16, blank=True)
    feature_key = models.CharField(max_length=200, blank=True)
    activated_at = models.DateTimeField(null=True, blank=True)
    """The latest is the active model, and the one before it is what a rollback returns to."""
    comparison = models.JSONField(default=dict)
    trained_on = models.JSONField(default=dict)
    """From an entry's id to its label."""
    data = models.BinaryField(default=b"")

    class Meta:
        verbose_name = _("model")
        verbose_name_plural = _("models")
        default_permissions = ()

    def __str__(self) -> str:
        return f"#{self.pk}"
