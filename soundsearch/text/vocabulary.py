"""What people call each class, and what it means."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from classifier.search import words
from classifier.taxonomy import LABELS, OTHER, material_of
from soundsearch.conf import options

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as Text


@dataclass(frozen=True)
class SoundClass:
    """A label, a material or a kind."""

    name: str
    title: "Text"
    definition: "Text"
    synonyms: str = ""

    @property
    def family(self) -> str:
        """Picks the colour."""
        return material_of(self.name) or self.name


_CLASSES = (
    SoundClass(
        "impact",
        pgettext_lazy("sound class", "impact"),
        _("One solid strikes another."),
        "hit slam knock thud thump strike smash crash clang clank clink clunk punch bump bash bang",
    ),
    SoundClass(
        "scraping",
        pgettext_lazy("sound class", "scraping"),
        _("One surface drags across another."),
        "scratch rub grind drag slide friction",
    ),
    SoundClass(
        "rolling",
        pgettext_lazy("sound class", "rolling"),
        _("A ball or a wheel turns over a surface."),
        "trundle",
    ),
    SoundClass(
        "deformation",
        pgettext_lazy("sound class", "deformation"),
        _("A solid crumples, tears or is crushed."),
        "crumple crush crunch crinkle scrunch tear rip squash",
    ),
    SoundClass(
        "drip",
        pgettext_lazy("sound class", "drip"),
        _("Separate drops land, one by one."),
        "droplet dribble plop",
    ),
    SoundClass(
        "pour",
        pgettext_lazy("sound class", "pour"),
        _("A steady flow runs into something."),
        "gush decant",
    ),
    SoundClass(
        "splash",
        pgettext_lazy("sound class", "splash"),
        _("Something breaks the surface of a liquid."),
        "splosh slosh splatter plunge",
    ),
    SoundClass(
        "ripple",
        pgettext_lazy("sound class", "ripple"),
        _("A stream flows, or waves lap."),
        "stream trickle babble burble",
    ),
    SoundClass(
        "explosion",
        pgettext_lazy("sound class", "explosion"),
        _("A blast, a shot or a thunderclap."),
        "explode blast boom detonate",
    ),
    SoundClass(
        "whoosh",
        pgettext_lazy("sound class", "whoosh"),
        _("Something rushes through the air."),
        "woosh swoosh swish",
    ),
    SoundClass(
        "wind",
        pgettext_lazy("sound class", "wind"),
        _("Air keeps moving, steadily or in gusts."),
        "windy gust breeze gale",
    ),
    SoundClass(
        "other",
        pgettext_lazy("sound class", "other"),
        _("Animals, engines, signals and the rest."),
    ),
    SoundClass(
        "speech", pgettext_lazy("sound class", "speech"), _("Someone talks."), "speak spoken talk"
    ),
    SoundClass("music", pgettext_lazy("sound class", "music"), _("Notes, beats, loops and songs.")),
    SoundClass("solid", pgettext_lazy("sound class", "solid"), _("Solid objects vibrate.")),
    SoundClass("liquid", pgettext_lazy("sound class", "liquid"), _("A liquid moves.")),
    SoundClass("gas", pgettext_lazy("sound class", "gas"), _("The air itself makes the sound.")),
    SoundClass(
        "environmental",
        pgettext_lazy("sound class", "environmental"),
        _("Everything but speech and music."),
    ),
)
CLASSES = {sound_class.name: sound_class for sound_class in _CLASSES}
LABEL_CHOICES = [(label, CLASSES[label].title) for label in LABELS]


def class_words() -> dict[str, str]:
    """From a stem to the label that it names in free text. The site's own words win."""
    # "other" is too common a word to mean the class, unless it stands alone or after a plus.
    built_in = {n: [n, *CLASSES[n].synonyms.split()] for n in LABELS if n != OTHER}
    return {
        words.stem(word): label
        for synonyms in (built_in, options().SYNONYMS)
        for label, names in synonyms.items()
        for word in names
        if label in LABELS and len(word.split()) == 1
    }
