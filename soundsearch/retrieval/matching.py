"""Which entries answer a query."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from classifier.taxonomy import labels_in
from soundsearch.backends.text import text_index
from soundsearch.models import Entry
from soundsearch.retrieval.criteria import Criteria
from soundsearch.retrieval.errors import SearchError
from soundsearch.retrieval.query import Mode, Reading


def with_words(entries: QuerySet[Entry], reading: Reading, criteria: Criteria) -> QuerySet[Entry]:
    """The entries whose text fits, of any class and length. The class counts are over these."""
    if reading.mode is Mode.NOTHING:
        return entries.none()
    index = text_index(entries.db)
    if reading.required:
        entries = entries.filter(pk__in=index.matching_all(reading.required))
    if reading.excluded:
        entries = entries.exclude(pk__in=index.matching_any(reading.excluded))
    if criteria.ids is not None:
        try:
            entries = entries.filter(sound__in=criteria.ids)
        except (ValueError, TypeError, ValidationError) as error:
            raise SearchError("ids", _("Some of these are not ids of sounds.")) from error
    return entries


def of_class(reading: Reading, criteria: Criteria, alias: str) -> Q:
    wanted = Q(label__in=labels_in(reading.heard)) if reading.heard else Q()
    if reading.mode is Mode.BLENDED:
        wanted |= has_class_word(reading, alias)
    return wanted & Q(label__in=labels_in(criteria.kind)) if criteria.kind else wanted


def has_class_word(reading: Reading, alias: str) -> Q:
    assert reading.class_word
    return Q(pk__in=text_index(alias).matching_all([*reading.required, reading.class_word.term]))


def short_enough(criteria: Criteria) -> Q:
    return Q(duration__lt=min(criteria.shorter_than, 1e300)) | Q(duration=None)


def without_words(
    entries: QuerySet[Entry], reading: Reading, criteria: Criteria
) -> QuerySet[Entry]:
    exclusions = replace(reading, tokens=tuple(token for token in reading.tokens if token.excluded))
    has_words = text_index(entries.db).matching_all(reading.required)
    return with_words(entries, exclusions, criteria).exclude(pk__in=has_words)
