"""Stand-ins that give the review queue and the status page a link on the admin's home page."""

from django.utils.translation import gettext_lazy as _

from soundsearch.models.work import Sweep


class ReviewPage(Sweep):
    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("review sounds")
        default_permissions = ()


class StatusPage(Sweep):
    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("status")
        default_permissions = ()
