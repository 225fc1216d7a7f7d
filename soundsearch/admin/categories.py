"""Show the tree of categories, and replace it after a preview."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from classifier.categories.tree import COLUMNS, BadTree, Tree
from classifier.tables import as_csv
from soundsearch.admin.base import ModeratorAdmin
from soundsearch.engines import schema
from soundsearch.engines.base import Facet
from soundsearch.engines.conditions import IS_WHOLE
from soundsearch.engines.index import Count
from soundsearch.engines.plan import Hit
from soundsearch.labelling import categories, review
from soundsearch.models.categories import current_tree, tree_version
from soundsearch.retrieval import SearchUnavailable
from soundsearch.retrieval.results import results_by_hit
from soundsearch.retrieval.searching import searching
from soundsearch.retrieval.visibility import as_viewer
from soundsearch.sources import get_source
from soundsearch.teaching import category_trees
from soundsearch.teaching.scorers import CannotTeach

MAX_BYTES, _PREVIEW_SECONDS, _EXAMPLES = 1_000_000, 3600, 3


class CategoryTreeAdmin(ModeratorAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.changelist_view)
        listing = path("", view, name="soundsearch_categorytree_changelist")
        return [listing, self.route("categories_csv", _download)]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_moderator(request)
        problems: list[str] = []
        try:
            if "plan" in request.POST:
                _apply(request)
                return redirect(request.path)
            if request.method == "POST":
                return self.page(request, "categories", _("Preview"), **_preview(request))
        except BadTree as error:
            problems = list(error.problems)
        except CannotTeach as error:
            problems = [str(error)]
        tree, counts = current_tree(), _counts(request)
        return self.page(
            request,
            "categories",
            _("Categories"),
            problems=problems,
            rows=[row | {"count": counts.get(row["path"])} for row in _rows(tree)],
            is_own=bool(tree_version()),
            is_being_applied=categories.is_due(),
        )


def _rows(tree: Tree) -> Iterator[dict[str, Any]]:
    for parent in tree.parents:
        yield {"path": parent, "title": parent}
        for each in tree.under(parent):
            yield {"path": each.path, "title": each.name, "phrases": each.phrases}


def _counts(request: HttpRequest) -> dict[str, Count]:
    facet = Facet(schema.CATEGORY, len(list(_rows(current_tree()))) * 2)
    with suppress(SearchUnavailable), searching(request) as index:
        sounds = get_source().reviewable(request)
        found = as_viewer(index, sounds, lambda own: own.count(IS_WHOLE, [facet]).result())
        return found.facets[facet]
    return {}


def _preview(request: HttpRequest) -> dict[str, Any]:
    """The file travels back signed, so that what is applied is exactly what was shown."""
    file = request.FILES.get("file")
    table = file.read(MAX_BYTES + 1) if file else b""
    if len(table) > MAX_BYTES:
        raise BadTree([_("The file is larger than %d MB.") % (MAX_BYTES // 10**6)])
    if not table and "shipped" not in request.POST:
        raise BadTree([_("The file is empty.")])
    tree = category_trees.tree_in(table)
    found = category_trees.preview(tree, review.reviewable_entries(request))
    examples = {path: list(map(Hit, ids[:_EXAMPLES])) for path, ids in found.members.items()}
    results = results_by_hit([hit for hits in examples.values() for hit in hits])
    rows = [*_rows(tree), {"path": "", "title": _("No category")}]
    for row in rows:
        row["count"] = Count(round(found.scale * found.size(row["path"])), found.scale > 1)
        row["examples"] = [results[hit] for hit in examples.get(row["path"], ()) if hit in results]
    plan = [tree_version(), base64.b64encode(table).decode()]
    signed = signing.dumps(plan, salt=_salt(request), compress=True)
    return {"rows": rows, "orphaned": found.orphaned, "plan": signed}


def _apply(request: HttpRequest) -> None:
    try:
        seen, data = signing.loads(
            request.POST["plan"], salt=_salt(request), max_age=_PREVIEW_SECONDS
        )
    except signing.BadSignature as error:
        raise BadTree([_("The preview has expired. Choose the file again.")]) from error
    table = base64.b64decode(data)
    if category_trees.tree_in(table).categories != current_tree().categories:
        if seen != tree_version():
            raise BadTree(
                [_("Someone has replaced the tree since your preview. Look at it first.")]
            )
        category_trees.replace(table)
    messages.success(request, _("The tree is in use. On a large library, workers finish the job."))


def _download(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    text = as_csv([COLUMNS, *(category.cells() for category in current_tree().categories)])
    headers = {"Content-Disposition": 'attachment; filename="categories.csv"'}
    return HttpResponse(f"\ufeff{text}", content_type="text/csv; charset=utf-8", headers=headers)


def _salt(request: HttpRequest) -> str:
    return f"soundsearch.categories.{request.user.pk}"
