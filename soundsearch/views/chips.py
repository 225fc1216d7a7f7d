"""The classes to narrow by, grouped by material, each with its count."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from classifier.taxonomy import KINDS, MATERIALS, OTHER
from soundsearch.retrieval import Page
from soundsearch.retrieval.counting import Count
from soundsearch.retrieval.query import Mode, read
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
        return [
            *self.materials(),
            ChipGroup(None, list(map(self._chip, (OTHER, "speech", "music")))),
        ]

    def _chip(self, name: str) -> Chip:
        reading, criteria = self.page.reading, self.page.criteria
        is_blend = reading.mode is Mode.BLENDED
        selected = name == (criteria.event if is_blend else reading.heard)
        query = criteria.query if is_blend else reading.text
        # Following the selected chip lets go of the class and keeps the words.
        changes: dict[str, Any] = {
            "query": query,
            "event": None if selected else name,
            "kind": None,
        }
        if not (is_blend or selected) and self._would_blend:
            changes["literal"] = 1  # The count is of these very words.
        return Chip(CLASSES[name], self.page.classes[name], self.links.to(**changes), selected)

    @cached_property
    def _would_blend(self) -> bool:
        return read(self.page.reading.text).mode is Mode.BLENDED
