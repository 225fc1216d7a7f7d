from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from soundsearch.models.transactions import without_request_transaction
from soundsearch.sources import get_source

View = Callable[["ModeratorAdmin", HttpRequest], HttpResponseBase]


class KeysFirstPaginator(Paginator):  # type: ignore[type-arg]
    """An index can often sort the keys by itself, where whole rows would all have to be read."""

    def page(self, number: Any) -> Any:
        page: Any = super().page(number)
        keys = list(page.object_list.values_list("pk", flat=True))
        rows = page.object_list.model.objects.in_bulk(keys)
        page.object_list = [rows[key] for key in keys if key in rows]
        return page


class _DescribedList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        for row in self.result_list:
            row.list_filters = f"?{self.preserved_filters}" if self.preserved_filters else ""
        self.result_list = self.model_admin.described(list(self.result_list))  # type: ignore[attr-defined]


class ModeratorAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rows change only through `labelling`, so Django's own add, change and delete are off.

    That never stops staff deleting a sound or a user: no relation to them cascades.
    """

    change_list_template = "soundsearch/admin/list.html"
    list_display_links = None
    list_per_page = 50
    show_full_result_count = False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return get_source().can_moderate(request)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff and self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return _DescribedList

    @property
    def urls(self) -> list[URLPattern]:
        return without_request_transaction(self.get_urls())

    def described(self, rows: list[Any]) -> list[Any]:
        """The rows to show, with what the columns need loaded for the whole page at once."""
        return rows

    def route(self, name: str, view: View) -> URLPattern:
        def guarded(request: HttpRequest) -> Any:
            self.require_moderator(request)
            return view(self, request)

        return path(f"{name}/", self.admin_site.admin_view(guarded), name=f"soundsearch_{name}")

    def list_url(self, request: HttpRequest) -> str:
        """Of this model's list, with the filters that it had when the moderator left it."""
        filters = QueryDict(request.GET.get("_changelist_filters", "")).urlencode()
        return self.url(f"{self.opts.model_name}_changelist") + (f"?{filters}" if filters else "")

    def require_moderator(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"admin:soundsearch_{name}", args=args, current_app=self.admin_site.name)

    def page(self, request: HttpRequest, template: str, title: Any, **context: Any) -> HttpResponse:
        request.current_app = self.admin_site.name
        context |= self.admin_site.each_context(request) | {"title": title, "is_moderating": True}
        return TemplateResponse(request, f"soundsearch/admin/{template}.html", context)


class PageLink(ModeratorAdmin):
    """Its list is a redirect to one of the app's own pages."""

    def get_urls(self) -> list[URLPattern]:
        name = self.opts.model_name or ""

        def to_page(request: HttpRequest) -> HttpResponse:
            return redirect(self.url(name.removesuffix("page")))

        return [
            path("", self.admin_site.admin_view(to_page), name=f"soundsearch_{name}_changelist")
        ]
