"""The site's tree of categories, and how far the library follows it."""

from functools import lru_cache

from django.db import models
from django.utils.translation import gettext_lazy as _

from classifier.categories.tree import MAX_NAME, SEPARATOR, Tree, read_tree, shipped_tree
from soundsearch.models.base import Row
from soundsearch.models.transactions import database

MAX_PATH = 2 * MAX_NAME + len(SEPARATOR)


class CategoryTree(Row):
    """There is at most one row. Without it, or without its `table`, the shipped tree is in use."""

    table = models.BinaryField(default=b"")
    """The CSV file, as it was imported."""
    version = models.CharField(max_length=16, blank=True)
    moved = models.JSONField(default=dict)
    """For a category that an import has put under another parent, its latest path."""
    phrases = models.BinaryField(default=b"")
    prepared_for = models.CharField(max_length=16, blank=True)
    """The `categories.rules_key` for which `phrases` were embedded and a pass has begun."""
    applied_up_to = models.BigIntegerField(null=True, blank=True)
    """The last entry done, while a pass over the library is under way."""
    needs_another_pass = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("category")
        verbose_name_plural = _("categories")
        default_permissions = ()

    def __str__(self) -> str:
        return self.version or "shipped"


def stored_tree() -> models.QuerySet[CategoryTree]:
    return CategoryTree.objects.using(database()).filter(pk=1)


def tree_version() -> str:
    return stored_tree().values_list("version", flat=True).first() or ""


def current_tree() -> Tree:
    return tree_of(tree_version())


def tree_of(version: str) -> Tree:
    try:
        return _own_tree(version) if version else shipped_tree()
    except CategoryTree.DoesNotExist:  # It has just been replaced.
        return current_tree()


@lru_cache(maxsize=2)
def _own_tree(version: str) -> Tree:
    return read_tree(bytes(stored_tree().values_list("table", flat=True).get(version=version)))
