"""The moderators' pages."""

from django.contrib import admin

from soundsearch.admin.base import PageLink
from soundsearch.admin.categories import CategoryTreeAdmin
from soundsearch.admin.history import CorrectionAdmin
from soundsearch.admin.lists import EntryAdmin, MomentAdmin
from soundsearch.admin.mixins import SoundLabelMixin
from soundsearch.admin.site_classes import SiteClassAdmin
from soundsearch.admin.training import TrainedModelAdmin
from soundsearch.models import (
    CategoryTree,
    Correction,
    Entry,
    Moment,
    ReviewPage,
    SiteClass,
    StatusPage,
    TrainedModel,
)

__all__ = ["SoundLabelMixin", "register"]


def register(site: admin.AdminSite) -> None:
    """Add the app's pages to an admin site. The default site has them already."""
    site.register(Entry, EntryAdmin)
    site.register(Moment, MomentAdmin)
    site.register(Correction, CorrectionAdmin)
    site.register(TrainedModel, TrainedModelAdmin)
    site.register(CategoryTree, CategoryTreeAdmin)
    site.register(SiteClass, SiteClassAdmin)
    site.register([ReviewPage, StatusPage], PageLink)


register(admin.site)
