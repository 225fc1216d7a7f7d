"""The other ways in which a text may spell a typed word. They are tried at search time."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from classifier.search import words
from classifier.search.words import Phrase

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
# Only these end in a y that means "sounds like". A belly is no bell, and a party no part.
_ADJECTIVES = (
    "airy bassy beepy bleepy blippy boomy bouncy brassy breathy breezy bubbly bumpy buzzy chirpy "
    "choppy clacky clangy clanky clicky clinky clunky crackly crashy creaky creepy crinkly crispy "
    "croaky crunchy dirty dreamy drippy drizzly droney dusty fizzy fuzzy ghosty glassy glitchy "
    "grainy grassy gravelly gritty groovy growly grungy gurgly gusty hissy icy jangly jazzy jingly "
    "leafy leaky muddy noisy punchy rainy raspy rattly reedy rocky rubbery rumbly rustly rusty "
    "sandy scratchy screamy screechy sizzly slimy sloshy slushy snappy snowy sparkly splashy "
    "splatty spooky springy squeaky squelchy squishy steamy sticky stormy swishy swooshy thumpy "
    "thundery tinkly twangy warbly watery wavy wheezy whiny whispery whooshy windy wobbly woody"
)


def _nouns(adjective: str) -> list[str]:
    """`noisy` is from `noise`, `creaky` from `creak`, and `snappy` from `snap`."""
    root = adjective[:-1]
    if root.endswith(("pp", "dd", "tt")):
        return [root[:-1]]
    return [root] if root.endswith(("ss", "zz", "ll", "k", "h", "e")) else [root, f"{root}e"]


_ADJECTIVE_OF = {
    words.stem(noun): words.stem(adjective)
    for adjective in _ADJECTIVES.split()
    for noun in _nouns(adjective)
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


def related(word: str, synonyms: Iterable[Sequence[str]] = ()) -> tuple[Spelling, ...]:
    """`creaky` for `creak` and the reverse, and the word's synonyms."""
    stem = words.stem(word)
    stems = [noun for noun, adjective in _ADJECTIVE_OF.items() if adjective == stem]
    stems += [_ADJECTIVE_OF[stem]] if stem in _ADJECTIVE_OF else []
    found: list[Spelling] = [((each,),) for each in stems]
    for names in synonyms:
        group = [term.stems for term in map(words.phrase, names) if term]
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
