"""Turn text into search terms, in Python, so that every engine matches alike."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from itertools import pairwise

import regex
import snowballstemmer

# Part of each sound's text fingerprint, so that a change here makes the reconcile index it anew.
RULES_VERSION = f"2/{version('snowballstemmer')}"
# Stands between tags, so that a phrase never spans two. No text produces it.
GAP = "0x"

_MAX_LETTERS = 64
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_SMALL = rf"[[\p{{Ll}}\p{{Lo}}\p{{Lm}}\p{{Lt}}\p{{M}}]--[{_UNSPACED}]]"
_PART = regex.compile(
    rf"(?P<number>\d+(?:\.\d+)*)"
    rf"|(?P<note>(?<!\p{{L}})[A-Ga-g]#)"
    rf"|(?P<unspaced>[{_UNSPACED}])"
    rf"|(?P<symbol>\p{{Extended_Pictographic}})"
    rf"|(?P<letters>\p{{Lu}}{{2,}}s(?!{_SMALL})|\p{{Lu}}+(?!{_SMALL})|\p{{Lu}}?{_SMALL}+)",
    regex.V1,
)
# Accents, invisible characters, and the vowel marks that Arabic and Hebrew mostly leave out.
_IGNORED = regex.compile(
    r"[\u0300-\u036f\ufe00-\ufe0f\u00ad\u200b-\u200f\u0640[\p{Mn}&&[\u0590-\u06ff]]]", regex.V1
)
_EXTENSION = regex.compile(
    r"(?<=\S)\.(wav|aiff?|flac|mp3|ogg|opus|m4a|aac|caf|wv|w64|au)$", regex.I
)
_POSSESSIVE = regex.compile(r"(?<=\w)'s(?![\p{L}\d])", regex.IGNORECASE)
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_PUNCTUATION = str.maketrans("’‘ʼ`´‐‑♯♭", "'''''--#b")

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Term:
    """Matches text that has all its phrases, or else its `joined` spelling."""

    phrases: tuple[Phrase, ...]
    joined: Phrase = ()

    @property
    def stems(self) -> Phrase:
        return tuple(stem for phrase in self.phrases for stem in phrase)

    @property
    def alternatives(self) -> list[tuple[Phrase, ...]]:
        return [self.phrases, (self.joined,)] if self.joined else [self.phrases]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower().replace("`", "'")
    return _without_accents(text).casefold().translate(_PLAIN)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(fold(word)[:_MAX_LETTERS]))


def term(word: str) -> Term | None:
    """One typed word. `hi-hat` and `U.F.O.` are phrases, and `DoorSlam` is two words."""
    parts = _parts(word)
    if not parts:
        return None
    phrases = [[stem(parts[0][0])]]
    for before, part in pairwise(parts):
        between = part.string[before.end() : part.start()]
        is_initial = between == "." and len(before[0]) == len(part[0]) == 1
        is_unspaced = not between and before["unspaced"] and part["unspaced"]
        if between in ("-", "'") or is_initial or is_unspaced:
            phrases[-1].append(stem(part[0]))
        else:
            phrases.append([stem(part[0])])
    is_compound = len(parts) > 1 and all(part["letters"] for part in parts)
    joined = (stem("".join(part[0] for part in parts)),) if is_compound else ()
    return Term(tuple(map(tuple, phrases)), joined)


def phrase(text: str) -> Term | None:
    stems, unsplit = _stems(text), _stems(text.lower())
    return Term((stems,), unsplit if unsplit != stems else ()) if stems else None


def split(word: str) -> list[str]:
    """`DoorSlam01` gives `Door`, `Slam` and `01`."""
    return [part[0] for part in _parts(word)]


def index_terms(texts: Iterable[str]) -> list[str]:
    """The stems of the texts in order, then joined spellings: `hihat` finds `open_hi-hat`."""
    stems: list[str] = []
    joined: list[str] = []
    for text in texts:
        parts = _parts(text)
        stems += [*(stem(part[0]) for part in parts), GAP]
        # A phrase must not depend on capitals, as "iphone ring" would on those of "iPhone ring".
        if not text.islower() and len(unsplit := _stems(text.lower())) < len(parts):
            stems += [*unsplit, GAP]
        for run in _compounds(parts):
            joined += map(stem, ["".join(run), *(a + b for a, b in pairwise(run))])
    return stems + list(dict.fromkeys(joined))


def plain_words(texts: Iterable[str]) -> list[str]:
    """The distinct words as they are spelt, apart from case and accents."""
    parts = (part for text in texts for part in _parts(without_extension(text)))
    words = (fold(part[0]) for part in parts if part["letters"])
    return list(dict.fromkeys(word for word in words if 1 < len(word) <= _MAX_LETTERS))


@lru_cache(maxsize=4096)
def name_stems(name: str) -> Phrase:
    """What every way of typing a name has in common."""
    return _stems(name.lower())


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


def name_keys(name: str) -> tuple[str, str]:
    """A title, file name or author as a whole: as it is written, and then more loosely."""
    strict = " ".join(fold(name[:300]).replace("\0", "").encode(errors="replace").decode().split())
    return f"={strict}", " ".join(without_extension(strict).replace("_", " ").split())


def _without_accents(text: str) -> str:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text.translate(_PUNCTUATION)))
    return unicodedata.normalize("NFC", bare)


def _parts(text: str) -> list[regex.Match[str]]:
    parts = _PART.finditer(_POSSESSIVE.sub("", _without_accents(text)))
    return [part for part in parts if stem(part[0])]


def _stems(text: str) -> Phrase:
    return tuple(stem(part[0]) for part in _parts(text))


def _compounds(parts: list[regex.Match[str]]) -> list[list[str]]:
    runs = [[part[0]] for part in parts[:1]]
    for before, part in pairwise(parts):
        between = part.string[before.end() : part.start()]
        if before["letters"] and part["letters"] and between in ("", "-", "'", "_"):
            runs[-1].append(part[0])
        else:
            runs.append([part[0]])
    return [run for run in runs if len(run) > 1]
