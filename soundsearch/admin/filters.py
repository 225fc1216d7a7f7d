from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from classifier.categories.tree import SEPARATOR, split
from classifier.taxonomy import EVENTS, KINDS, labels_in
from soundsearch.models.categories import current_tree
from soundsearch.text.vocabulary import CLASSES

_NONE = "-"


class _Filter(admin.SimpleListFilter):
    options: dict[str, tuple[Any, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, title) for value, (title, _condition) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen = self.options.get(self.value() or "")
        return queryset.filter(chosen[1]) if chosen else queryset


class Kind(_Filter):
    title, parameter_name = _("kind"), "kind"
    options = {name: (CLASSES[name].title, Q(label__in=labels_in(name))) for name in KINDS}


class Event(_Filter):
    title, parameter_name = _("event"), "event"
    options = {name: (CLASSES[name].title, Q(label=name)) for name in EVENTS}


class Confidence(_Filter):
    title, parameter_name = _("confidence"), "confidence"
    options = {
        "low": (_("under 0.5"), Q(probability__gt=0, probability__lt=0.5)),
        "middle": (_("0.5 to 0.8"), Q(probability__gte=0.5, probability__lt=0.8)),
        "high": (_("over 0.8"), Q(probability__gte=0.8)),
    }


class Corrected(_Filter):
    title, parameter_name = _("corrected"), "corrected"
    options = {"yes": (_("Yes"), Q(revision__gt=0)), "no": (_("No"), Q(revision=0))}


class Category(admin.SimpleListFilter):
    """The parents, and the categories of the chosen one."""

    title, parameter_name = _("category"), "category"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        tree, chosen = current_tree(), split(request.GET.get("category", ""))[0]
        found: list[tuple[str, Any]] = []
        for parent in tree.parents:
            own = tree.under(parent) if parent == chosen else []
            found += [(parent, parent), *((each.path, f"– {each.name}") for each in own)]
        return [*found, (_NONE, _("none"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (path := self.value()) == _NONE:
            return queryset.filter(Q(category=None) | Q(category=""))
        is_under = Q(category=path) | Q(category__startswith=f"{path}{SEPARATOR}")
        return queryset.filter(is_under) if path and "\0" not in path else queryset
