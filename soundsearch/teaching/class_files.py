"""Bring in a list of classes from a CSV file."""

import unicodedata

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from classifier.errors import DatasetError
from classifier.search import words
from classifier.tables import read_table
from soundsearch.labelling.label_files import BadRows, on_line
from soundsearch.models import SiteClass, atomic
from soundsearch.text.vocabulary import CLASSES

MAX_CLASSES, MAX_BYTES = 1000, 2_000_000


def name_problem(name: str, others: list[str]) -> str | None:
    """A visitor must be able to type the name, and mean only this class by it."""
    key = words.name_stems(name)
    if not key or "+" in name:
        return _("A name needs a word, and no plus.")
    taken = (other for other in (*CLASSES, *others) if words.name_stems(other) == key)
    return next((_("There is a class called “%s” already.") % other for other in taken), None)


def import_classes(data: bytes) -> tuple[int, int]:
    """All rows or none. Returns how many were new, and how many were there and are left alone."""
    if len(data) > MAX_BYTES:
        raise BadRows([_("The file is larger than %d MB.") % (MAX_BYTES // 10**6)])
    try:
        rows = read_table(data, required=["name"], lenient=True)
    except DatasetError as error:
        raise BadRows([str(error)]) from error
    names = list(SiteClass.objects.values_list("name", flat=True))
    known, problems = set(map(words.name_stems, names)), []
    new: list[SiteClass] = []
    if len(known | {words.name_stems(row["name"]) for row in rows}) > MAX_CLASSES:
        raise BadRows([_("A site can have at most %d classes.") % MAX_CLASSES])
    for row in rows:
        if words.name_stems(row["name"]) in known and not row.problem:
            continue
        name, phrase, tag = (" ".join(row[column].split()) for column in ("name", "phrase", "tag"))
        site_class = SiteClass(name=name, phrase=phrase or name, tag=tag)
        try:
            if problem := row.problem or name_problem(row["name"], [each.name for each in new]):
                raise ValidationError(problem)
            if any(unicodedata.category(sign) == "Cc" for sign in name + phrase + tag):
                raise ValidationError(_("It has a control character."))
            site_class.clean_fields()
            new.append(site_class)
        except ValidationError as error:
            problems.append(on_line(row.line, " ".join(error.messages)))
    if problems:
        raise BadRows(problems)
    with atomic():
        SiteClass.objects.bulk_create(new, ignore_conflicts=True)
    return len(new), len(rows) - len(new)
