"""The classes to narrow by, grouped by material, each with its count."""

from dataclasses import dataclass

from classifier.taxonomy import KINDS, MATERIALS, OTHER
from soundsearch.retrieval import Page
from soundsearch.retrieval.counting import Count
from soundsearch.retrieval.query import Mode
from soundsearch.views.links import Links
from soundsearch.vocabulary import CLASSES, SoundClass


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
        reading = self.page.reading
        selected = name == reading.heard and reading.mode is not Mode.BLENDED
        # Following the selected chip lets go of the class and keeps the words.
        url = self.links.to(query=reading.text, event=None if selected else name, kind=None)
        return Chip(CLASSES[name], self.page.classes[name], url, selected)
