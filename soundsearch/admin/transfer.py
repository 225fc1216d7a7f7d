"""Export and import corrections."""

from dataclasses import astuple

from django.contrib import messages
from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from soundsearch.admin.base import ModeratorAdmin
from soundsearch.labelling import Target, label_files, review
from soundsearch.labelling.label_export import export
from soundsearch.labelling.label_files import BadRows, Change
from soundsearch.models import Entry

_PREVIEW_SECONDS = 3600
_MAX_CHANGES = 10_000


def csv_response(entries: QuerySet[Entry], *, with_predictions: bool) -> HttpResponseBase:
    name = "labels" if with_predictions else "corrections"
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # The model's labels of a large library would not fit in memory.
    response = (
        StreamingHttpResponse
        if with_predictions and entries[_MAX_CHANGES:].exists()
        else HttpResponse
    )
    pieces = export(entries, with_predictions=with_predictions)
    return response(pieces, content_type="text/csv; charset=utf-8", headers=headers)


def export_all(site: ModeratorAdmin, request: HttpRequest) -> HttpResponseBase:
    return csv_response(review.reviewable_entries(request), with_predictions="all" in request.GET)


def import_page(site: ModeratorAdmin, request: HttpRequest) -> HttpResponse:
    """The preview travels back signed, so that what is applied is exactly what was shown."""
    title, salt = _("Import and export"), f"soundsearch.import.{request.user.pk}"
    try:
        if "plan" in request.POST:
            changes = _read_plan(request.POST["plan"], salt)
            label_files.apply(changes, request.user)
            message = ngettext("Changed %d label.", "Changed %d labels.", len(changes))
            messages.success(request, message % len(changes))
            return redirect(site.url("correction_changelist"))
        if (file := request.FILES.get("file")) is None:
            return site.page(request, "import", title)
        data = file.read(label_files.MAX_BYTES + 1)
        changes, unchanged, conflicts = label_files.preview(
            data, review.reviewable_entries(request)
        )
        if len(changes) > _MAX_CHANGES:
            raise BadRows(
                [_("Over %d changes need the soundsearch_labels command.") % _MAX_CHANGES]
            )
    except BadRows as error:
        return site.page(request, "import", title, problems=error.problems)
    rows = [
        (c.line, astuple(c.target), c.label, c.revision, c.moved_from and astuple(c.moved_from))
        for c in changes
    ]
    plan = signing.dumps(rows, salt=salt, compress=True)
    return site.page(
        request,
        "import",
        title,
        changes=changes,
        unchanged=unchanged,
        conflicts=conflicts,
        plan=plan,
    )


def _read_plan(plan: str, salt: str) -> list[Change]:
    try:
        rows = signing.loads(plan, salt=salt, max_age=_PREVIEW_SECONDS)
    except signing.BadSignature as error:
        raise BadRows([_("The preview has expired. Choose the file again.")]) from error
    return [
        Change(line, Target(*target), label, revision, moved_from=old and Target(*old))
        for line, target, label, revision, old in rows
    ]
