"""Classes that a site teaches for itself. A sound or a moment may have several."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from soundsearch.models.base import Row
from soundsearch.models.library import Entry, Moment


class SiteClass(Row):
    name = models.CharField(_("name"), max_length=60, unique=True)
    phrase = models.CharField(
        _("phrase"), max_length=200, help_text=_("In English, as in “a dog barking”.")
    )
    tag = models.CharField(
        _("tag"), max_length=100, blank=True, help_text=_("One of the site's, to learn from.")
    )
    published = models.BooleanField(_("published"), default=False)
    withdrawn = models.BooleanField(default=False)
    """Unlike a draft, a withdrawn class is published again only from its own page."""
    space = models.CharField(max_length=16, blank=True)
    applied = models.BinaryField(default=b"")
    """The scorer that the memberships follow, in that space: its direction, then its threshold."""
    applied_up_to = models.BigIntegerField(null=True, blank=True)
    """The last entry done, while that is under way."""

    class Meta:
        verbose_name = _("class")
        verbose_name_plural = _("classes")
        default_permissions = ()
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Membership(Row):
    """A sound, or a moment of it, has a published class."""

    site_class = models.ForeignKey(SiteClass, models.CASCADE)
    entry = models.ForeignKey(Entry, models.CASCADE)
    moment = models.ForeignKey(Moment, models.CASCADE, null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"class {self.site_class_id} of entry {self.entry_id}"


def published_classes() -> dict[int, str]:
    return dict(SiteClass.objects.filter(published=True).values_list("pk", "name"))
