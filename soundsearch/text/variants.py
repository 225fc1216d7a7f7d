"""The other ways in which a text may spell a typed word. They are tried at search time."""

import re
from functools import lru_cache

from classifier.taxonomy import LABELS
from soundsearch.conf import options
from soundsearch.text import words
from soundsearch.text.words import Phrase

Spelling = tuple[Phrase, ...]
"""A text has it if it has all these phrases."""

_IRREGULAR = (
    "knife knives, leaf leaves, wolf wolves, hoof hooves, calf calves, shelf shelves, "
    "loaf loaves, thief thieves, elf elves, wife wives, scarf scarves, mouse mice, goose geese, "
    "foot feet, tooth teeth, man men, woman women, child children, ox oxen, person people, "
    "cactus cacti, bus buses, gas gases"
)
_OTHER_NUMBER = {
    words.stem(one): words.stem(other)
    for pair in _IRREGULAR.split(", ")
    for one, other in (pair.split(), pair.split()[::-1])
}
_SHARP_OF = {"d": "c", "e": "d", "g": "f", "a": "g", "b": "a"}
_FLAT_OF = {sharp: flat for flat, sharp in _SHARP_OF.items()}
NOTE = re.compile(
    r"(?P<letter>[a-g])(?:(?P<accidental>[#b])|[ -]?(?P<named>sharp|flat))?"
    r"(?:[ -]?(?P<mode>maj(?:or)?|min(?:or)?)|(?P<m>m)|(?P<octave>[0-8]))?"
)


@lru_cache(maxsize=4096)
def same(word: str) -> tuple[Spelling, ...]:
    """Spellings of the very same word, the typed one first."""
    plain = words.fold(word)
    if is_note(word):
        return _note(plain)
    if (term := words.term(word)) is None:
        return ()
    found = list(term.alternatives)
    if plain.isascii() and plain.isdigit():
        found += [((f"{int(plain):0{width}}",),) for width in range(1, 5)]
    elif plain.isalpha() and plain.isascii():
        found += [((other,),) for other in [_OTHER_NUMBER.get(words.stem(plain))] if other]
        found += [(tuple(plain),)] if 2 <= len(plain) <= 5 else []
        cuts = range(2, len(plain) - 2) if len(plain) <= 16 else ()
        found += [((words.stem(plain[:cut]), words.stem(plain[cut:])),) for cut in cuts]
    return tuple(dict.fromkeys(found))


def related(word: str) -> tuple[Spelling, ...]:
    """`creaky` for `creak` and the reverse, and the site's synonyms."""
    found: list[Spelling] = []
    if word.isalpha() and len(stem := words.stem(word)) >= 4:
        found.append(((stem[:-1] if stem.endswith("i") and len(stem) > 4 else f"{stem}i",),))
    for head, others in options().SYNONYMS.items():
        if head in LABELS:  # These name a class, and are not words of the text.
            continue
        group = [term.stems for term in map(words.phrase, (head, *others)) if term]
        if (typed := words.phrase(word)) and typed.stems in group:
            found += [(stems,) for stems in group]
    return tuple(found)


def joined(first: str, second: str) -> Spelling | None:
    """`doorbell`, for `door` and `bell`."""
    return ((words.stem(first + second),),) if (first + second).isalpha() else None


def is_note(text: str) -> bool:
    """A note or a key, such as `C#4` or `A minor`. A lone `am` or `ab` is only a word."""
    match = NOTE.fullmatch(words.fold(text))
    if match is None:
        return False
    is_written_so = text[0].isupper() and text[1:].islower()
    is_plain = match["named"] or match["mode"] or match["octave"] or match["accidental"] == "#"
    return bool(
        is_plain or (len(text) > 1 and is_written_so) or (match["accidental"] and match["m"])
    )


def _note(text: str) -> tuple[Spelling, ...]:
    match = NOTE.fullmatch(text)
    assert match
    letter, accidental = match["letter"], match["accidental"] or match["named"]
    sharp = (
        letter if accidental in ("#", "sharp") else _SHARP_OF.get(letter) if accidental else None
    )
    flat = letter if accidental in ("b", "flat") else _FLAT_OF.get(letter) if accidental else None
    names = [] if accidental else [letter]
    names += [f"{sharp}#", f"{sharp} sharp", f"{sharp}sharp"] if sharp else []
    names += [f"{flat}b", f"{flat} flat", f"{flat}flat"] if flat else []
    endings = [match["octave"] or ""]
    if match["mode"] or match["m"]:
        is_minor = bool(match["m"]) or match["mode"].startswith("min")
        endings = ["minor", "min", "m"] if is_minor else ["major", "maj"]
    texts = (f"{name}{gap}{ending}" for name in names for ending in endings for gap in (" ", ""))
    return tuple(dict.fromkeys((term.stems,) for term in map(words.phrase, texts) if term))
