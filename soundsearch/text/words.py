"""Turn text into search terms, in Python, so that every database matches alike."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from itertools import pairwise

import regex
import snowballstemmer

# Part of each sound's text fingerprint, so that a change here makes the reconcile index it anew.
RULES_VERSION = f"1/{version('snowballstemmer')}"
# Stands between tags, so that a phrase never spans two. No text produces it.
GAP = "0x"

_MAX_LETTERS = 64
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_SMALL = rf"[[\p{{Ll}}\p{{Lo}}\p{{Lm}}\p{{Lt}}\p{{M}}]--[{_UNSPACED}]]"
_PART = regex.compile(
    rf"(?P<number>\d+(?:\.\d+)*)"
    rf"|(?P<unspaced>[{_UNSPACED}])"
    rf"|(?P<symbol>\p{{Extended_Pictographic}})"
    rf"|(?P<letters>\p{{Lu}}{{2,}}s(?!{_SMALL})|\p{{Lu}}+(?!{_SMALL})|\p{{Lu}}?{_SMALL}+)",
    regex.V1,
)
_IGNORED = regex.compile(r"[\u0300-\u036f\ufe00-\ufe0f\u00ad\u200b-\u200f]")
_POSSESSIVE = regex.compile(r"(?<=\w)'s(?![\p{L}\d])", regex.IGNORECASE)
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_PUNCTUATION = str.maketrans("’‘ʼ`´‐‑", "'''''--")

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
    return _without_accents(text).casefold().translate(_PLAIN)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(fold(word)[:_MAX_LETTERS]))


def term(word: str) -> Term | None:
    """One typed word. `hi-hat` is a phrase; `DoorSlam` and `door_slam` are two words."""
    parts = _parts(word)
    if not parts:
        return None
    phrases = [[stem(parts[0][0])]]
    for before, part in pairwise(parts):
        between = part.string[before.end() : part.start()]
        if between in ("-", "'") or (not between and before["unspaced"] and part["unspaced"]):
            phrases[-1].append(stem(part[0]))
        else:
            phrases.append([stem(part[0])])
    is_compound = len(parts) > 1 and all(part["letters"] for part in parts)
    joined = (stem("".join(part[0] for part in parts)),) if is_compound else ()
    return Term(tuple(map(tuple, phrases)), joined)


def phrase(text: str) -> Term | None:
    stems, unsplit = _stems(text), _stems(text.lower())
    return Term((stems,), unsplit if unsplit != stems else ()) if stems else None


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
