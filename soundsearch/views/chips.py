"""The classes to narrow by, grouped by material, each with its count."""

from dataclasses import dataclass

from classifier.taxonomy import MATERIALS, OTHER, labels_in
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


def chip_groups(page: Page, links: Links) -> list[ChipGroup]:
    reading = page.reading
    chosen = None if reading.mode is Mode.BLENDED else reading.heard

    def chip(name: str) -> Chip:
        counts = [page.classes[label] for label in labels_in(name)]
        # Following the selected chip lets go of the class and keeps the words.
        url = links.to(query=reading.text, event=None if name == chosen else name, kind=None)
        total = Count(sum(count.value for count in counts), any(c.capped for c in counts))
        return Chip(CLASSES[name], total, url, name == chosen)

    groups = [ChipGroup(chip(name), list(map(chip, events))) for name, events in MATERIALS.items()]
    return [*groups, ChipGroup(None, list(map(chip, (OTHER, "speech", "music"))))]
