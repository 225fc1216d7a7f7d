"""Answer one search: read it, rank it, check it for the viewer, count it, and load a page."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import connections
from django.db.transaction import TransactionManagementError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.search.query import Mode, Query
from classifier.search.scoring import matched
from soundsearch.engines import Index, open_index, schema
from soundsearch.engines.base import Ranked, TooManyTerms, Unavailable
from soundsearch.engines.conditions import NOTHING, Condition, Not, Order, Scored, all_of
from soundsearch.indexing.sync import follow_host_now
from soundsearch.models import database
from soundsearch.models.site_classes import published_classes
from soundsearch.query_files import storage
from soundsearch.retrieval import ranking, similarity, site_classes
from soundsearch.retrieval.candidates import Gatherer, Pool
from soundsearch.retrieval.counting import Count, Counter, by_key
from soundsearch.retrieval.criteria import MAX_RESULTS, Criteria, facet_fields, group_fields
from soundsearch.retrieval.errors import NotAnalysed, Refused, SearchError, SearchUnavailable
from soundsearch.retrieval.filters import CLASS, LENGTH, MOMENTS, filters_of, sort_order
from soundsearch.retrieval.listing import Listing, with_spares
from soundsearch.retrieval.matching import Words
from soundsearch.retrieval.page import Page
from soundsearch.retrieval.parsing import parse
from soundsearch.retrieval.results import Hit, Result, load_results
from soundsearch.retrieval.spelling import Speller, Spelling
from soundsearch.retrieval.visibility import Viewer
from soundsearch.sources import fields, get_source
from soundsearch.text.vocabulary import CLASSES

FACET_VALUES = 10
_STEERED = 1000


def search(query: str = "", *, request: HttpRequest | None = None, **filters: Any) -> Page:
    """One page of the sounds that the viewer of `request`, or else anyone, may see.

    The filters are the fields of `Criteria`, and the host's. A bad one raises `SearchError`.
    """
    criteria = Criteria.of(query, filters)
    with searching(request) as index:
        return _Search(criteria, request, index).page()


def similar(
    example: Any, *, request: HttpRequest | None = None, wait: float = 30, **filters: Any
) -> Page:
    """Search by a sound, its id, or an open binary file, with any filters of `search`.

    A file goes to a worker. After `wait` seconds without an answer, this raises `NotAnalysed`.
    """
    if not hasattr(example, "read"):
        return search(request=request, similar_to=example, **filters)
    if connections[database()].in_atomic_block:
        raise TransactionManagementError("A worker cannot see a file sent inside a transaction.")
    try:
        upload, deadline = storage.submit(example, request), time.monotonic() + wait
    except storage.Refused as error:
        raise Refused(str(error), error.status) from error
    while True:
        try:
            return search(request=request, example=upload.pk, **filters)
        except NotAnalysed as error:
            if not error.pending or time.monotonic() > deadline:
                raise
        time.sleep(0.1)


@contextmanager
def searching(request: HttpRequest | None) -> Iterator[Index]:
    """The index. Without a request nobody is kept waiting, so this waits for it to be built."""
    follow_host_now()
    try:
        yield open_index(patient=request is None)
    except Unavailable as error:
        raise SearchUnavailable("detail", str(error)) from error
    except TooManyTerms as error:
        raise SearchError("query", _("Use fewer words.")) from error


class _Search:
    def __init__(self, criteria: Criteria, request: HttpRequest | None, index: Index) -> None:
        self.criteria, self.index = criteria, index
        self.viewer = Viewer(request, criteria.within)
        self.example = similarity.example_of(criteria, request)
        self.published = published_classes()
        is_read = self.published and not criteria.literal and criteria.ranking != "text"
        self.typed = site_classes.typed(criteria.query, self.published) if is_read else None
        self.words, self.spelling = self._read(self.typed.rest if self.typed else criteria.query)
        if self.typed and self.typed.is_filter:
            # As before a built-in class, the words must be in the text.
            self.words = replace(self.words, is_literal=True)
            self.spelling = self.spelling.followed_by(f" + {self.typed.name}")
        self.reading, self.corrected = self.words.query, self.spelling.corrected
        self.filters = self._filters()
        self.ranking = self._ranking()
        self.group = group_fields().get(criteria.group or "")

    def page(self) -> Page:
        criteria, example = self.criteria, self.example
        listed = None if example else self._listing(self._matches(), self.ranking.order)
        counter = (
            Counter(self.index.items, self.viewer, self._matches()) if criteria.counts else None
        )
        counts = self._counts(counter) if counter else None
        near, ranked = (None, listed.results()) if listed else self._nearest()
        if counter and counter.reconsider():
            counts = self._counts(counter)
        hits = self._hits(ranked, near)
        results = list(map(self._explained, load_results(hits)))
        found: dict[str, Any]
        found = counts() if counts else {"total": Count(0), "longer": Count(0), "classes": {}}
        if found["total"].approximate or not counter:
            # The list itself proves this many, and it shows when it has come to its end.
            proven = len(ranked.entries)
            is_all = proven < criteria.depth
            found["total"] = Count(proven if is_all else max(found["total"].value, proven), True)
        return Page(
            self._with_group_sizes(results, counter) if self.group and counter else results,
            criteria=criteria,
            reading=self._as_reported(),
            has_next=len(ranked.entries) > criteria.end,
            corrected=self.corrected,
            site_class=self.typed.name if self.typed and self.typed.is_filter else None,
            unknown_words=tuple(token.typed for token in self.spelling.unknown),
            is_described=self.ranking.is_described,
            alternative=self.spelling.alternative,
            marks={"more": example.more, "less": example.less} if example else {},
            by_example=bool(example),
            example=example.result if example else None,
            **found,
        )

    def _read(self, text: str) -> tuple[Words, Spelling]:
        criteria, searcher = self.criteria, self.index.items
        query = parse(text, literal=criteria.literal, baseline=criteria.ranking == "text")
        words = Words.of(query, searcher, literal=criteria.literal)
        if words.is_literal or (self.typed and not self.typed.is_filter):
            return words, Spelling()
        gatherer = Gatherer(self.index, self.viewer)
        spelling = Speller(words, gatherer, self.viewer, by_sound=not self.typed).check(text)
        if not spelling.corrected:
            return words, spelling
        if criteria.as_typed:
            return words, Spelling(spelling.unknown, alternative=spelling.corrected)
        return Words.of(parse(spelling.corrected), searcher), spelling

    def _filters(self) -> dict[str, Condition]:
        heard = self.reading.heard if self.reading.is_class_filter else None
        filters = filters_of(self.criteria, heard)
        if names := self.criteria.site_classes:
            filters[site_classes.PARAMETER] = site_classes.having(names, self.published)
        if self.typed and self.typed.is_filter:
            filters["typed class"] = self.typed.members
        return filters

    def _ranking(self) -> ranking.Ranking:
        criteria, example = self.criteria, self.example
        found = ranking.rank(
            replace(criteria, query=self.corrected or criteria.query),
            self.words,
            Gatherer(self.index, self.viewer, self._filtered(MOMENTS)),
            self.filters[MOMENTS],
            bool(example),
        )
        if self.typed:
            found = ranking.with_class(found, self.typed, self.index, self._filtered())
        if example:
            found = ranking.comparable(found, example)
        if example and criteria.sort:
            gatherer = Gatherer(self.index, self.viewer, self._filtered())
            found = ranking.only_alike(found, example, gatherer)
        return found

    def _as_reported(self) -> Query:
        event, reading = self.criteria.event, self.reading
        if not event or reading.mode is Mode.NOTHING:
            return reading
        if reading.mode is Mode.BASELINE:
            return replace(reading, heard=event)
        is_blend = reading.mode is Mode.BLENDED and reading.heard != event
        return reading if is_blend else replace(reading, mode=Mode.CLASS, heard=event)

    def _filtered(self, without: str = "") -> Condition:
        return all_of(*(c for name, c in self.filters.items() if name != without))

    def _matches(self, without: str = "") -> Condition:
        return all_of(self.ranking.matches, self._filtered(without))

    def _listing(self, condition: Condition, order: Order) -> Listing:
        order = (*sort_order(self.criteria.sort), *order)
        depth = self.criteria.depth
        return Listing(self.index.items, self.viewer, condition, order, depth, self.group)

    def _nearest(self) -> tuple[Scored, Ranked]:
        """More neighbours are taken until enough of them can be listed."""
        assert self.example
        count = with_spares(self.criteria.depth) * 2
        if self.ranking.is_described or self.criteria.sort:
            # These reorder the neighbours, so every page must start from the same ones.
            count = max(_STEERED, count)
        while True:
            near, order = ranking.by_example(
                self.ranking, self.example, self.index, self._filtered(), count
            )
            ranked = self._listing(near, order).results()
            if (
                len(ranked.entries) == self.criteria.depth
                or len(near) < count
                or count > 8 * MAX_RESULTS
            ):
                return near, ranked
            count *= 8

    def _counts(self, counter: Counter) -> Any:
        total = counter.total(self._matches(), self.group)
        too_long = [Not(self.filters[LENGTH])] if LENGTH in self.filters else []
        longer = counter.total(all_of(self._matches(LENGTH), *too_long)) if too_long else None
        classes = counter.classes(self._matches(CLASS))
        of_any_class = counter.total(self._matches(CLASS)) if CLASS in self.filters else total
        facets = {name: self._facet(counter, name) for name in self.criteria.facets}

        def counts() -> dict[str, Any]:
            by_class = dict.fromkeys(CLASSES, Count(0)) | classes() | {"": of_any_class()}
            chosen = self.criteria.event or self.reading.heard
            if CLASS in self.filters and chosen and not (self.criteria.kind or self.group):
                by_class[chosen] = total()
            counted = {name: by_key(facet()) for name, facet in facets.items()}
            return {
                "total": total(),
                "longer": longer() if longer else Count(0),
                "classes": by_class,
                "facets": {name: values for name, (values, _) in counted.items()},
                "labels": {name: labels for name, (_, labels) in counted.items()},
            }

        return counts

    def _facet(self, counter: Counter, name: str) -> Any:
        """A field is counted without its own filter, since a further value widens the search."""
        if name != site_classes.PARAMETER:
            matches = self._matches("" if name == schema.TAG else name)
            return counter.facet(matches, facet_fields()[name], FACET_VALUES)
        names = {str(pk): title for pk, title in self.published.items()}
        counts = counter.facet(self._matches(), schema.CLASS, FACET_VALUES) if names else dict
        return lambda: {names[pk]: count for pk, count in counts().items() if pk in names}

    def _hits(self, ranked: Ranked, near: Scored | None) -> list[Hit]:
        shown = ranked[self.criteria.offset : self.criteria.end]
        ids, entries = shown.items.ids.tolist(), shown.entries.tolist()
        similarity = dict(zip(near.ids.tolist(), near.scores.tolist(), strict=True)) if near else {}
        found, explain, matching = (
            self.ranking,
            self.criteria.explain,
            Pool(self.index, shown).matching,
        )
        by_text, by_sound = matching(found.by_text), matching(found.by_sound)
        named = matching(found.named if explain else NOTHING)
        own = site_classes.names_by_item(entries) if self.published else {}
        return [
            Hit(
                entry,
                -pk if pk < 0 else None,
                max(1 - similarity[pk], 0) if near else None,
                matched(by_text[n], by_sound[n]),
                tuple(own.get(pk, ())),
                tuple(-piece for piece in found.spans.get(pk, ())),
                found.explanation(pk, named[n], similarity.get(pk)) if explain else None,
            )
            for n, (pk, entry) in enumerate(zip(ids, entries, strict=True))
        ]

    def _explained(self, result: Result) -> Result:
        """An order that computes no score goes by one of the result's own numbers."""
        if result.explanation is None or not self.ranking.goes_by:
            return result
        numbers = {
            "probability": result.probability,
            "downloads": get_source().downloads(result.sound),
        }
        own = {self.ranking.goes_by: float(numbers[self.ranking.goes_by] or 0)}
        return replace(result, explanation=result.explanation | own)

    def _with_group_sizes(self, results: list[Result], counter: Counter) -> list[Result]:
        field = fields.declared()[self.criteria.group or ""]
        groups = [min(map(field.indexed, field.read(r.sound)), default="") for r in results]
        sizes = counter.facet(self._matches(), field.keyword, 0, [g for g in groups if g])()
        return [
            replace(
                result,
                group=fields.key_and_label(group)[0] or None,
                others_in_group=max(sizes.get(group, Count(0)).value - 1, 0),
            )
            for result, group in zip(results, groups, strict=True)
        ]
