"""The classes to narrow by, grouped by material, each with its count."""

from dataclasses import dataclass
from functools import cached_property

from classifier.taxonomy import KINDS, MATERIALS, OTHER
from soundsearch.engines.index import Count
from soundsearch.retrieval import Page
from soundsearch.retrieval.parsing import parse
from soundsearch.text.vocabulary import CLASSES, SoundClass
from soundsearch.views.links import Links


@dataclass(frozen=True)
class Chip:
    sound_class: SoundClass
    count: Count
    url: str
    selected: bool


@dataclass(frozen=True)
class ChipGroup:
    heading: Chip | None
    chips: list[Chip]


@dataclass(frozen=True)
class Chips:
    page: Page
    links: Links

    def kinds(self) -> list[Chip]:
        return list(map(self._chip, reversed(KINDS)))

    def materials(self) -> list[ChipGroup]:
        return [
            ChipGroup(self._chip(name), list(map(self._chip, events)))
            for name, events in MATERIALS.items()
        ]

    def directory(self) -> list[ChipGroup]:
        return [*self.materials(), ChipGroup(None, [self._chip(OTHER)])]

    def facets(self) -> list[ChipGroup]:
        """Without those that would give nothing."""
        rest = ChipGroup(None, list(map(self._chip, (OTHER, "speech", "music"))))
        groups = (
            ChipGroup(group.heading, [chip for chip in group.chips if chip.count or chip.selected])
            for group in (*self.materials(), rest)
        )
        return [
            group for group in groups if group.chips or (group.heading and group.heading.selected)
        ]

    @cached_property
    def _is_typed(self) -> bool:
        return has_typed_class(self.page)

    @cached_property
    def _chosen(self) -> str | None:
        return self.page.reading.heard if self._is_typed else self.page.criteria.event

    def _chip(self, name: str) -> Chip:
        reading, selected = self.page.reading, name == self._chosen
        if self._is_typed:
            query = reading.text if selected else f"{reading.text} + {name}".strip()
            url = self.links.to(query=query, event=None, kind=None)
        else:
            url = self.links.to(event=None if selected else name, kind=None)
        return Chip(CLASSES[name], self.page.classes[name], url, selected)


def has_typed_class(page: Page) -> bool:
    """As in `door + impact`, where the class is a filter that stands in the query."""
    typed = parse(page.corrected or page.criteria.query, literal=page.criteria.literal)
    is_read = page.criteria.ranking != "text"
    return is_read and typed.is_class_filter
