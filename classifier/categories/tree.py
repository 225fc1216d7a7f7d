"""A tree of categories, and the table that defines it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from classifier.errors import DatasetError
from classifier.models.archive import SHIPPED
from classifier.search import words
from classifier.tables import Row, from_text, read_table
from classifier.taxonomy import GAVER_EVENTS

SEPARATOR = " › "
MAX_CATEGORIES, MAX_PHRASES, MAX_NAME, MAX_PHRASE = 500, 1500, 60, 200
SHIPPED_TABLE = SHIPPED / "categories.csv"
COLUMNS = ("parent", "name", "phrase", "words", "events")
_MUSICAL = ("music", "instrument", "drum", "percussion", "note", "synthesizer", "speech", "voice")


class BadTree(DatasetError):
    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class Category:
    parent: str
    name: str
    phrases: tuple[str, ...]
    """What it sounds like, for the encoder."""
    words: tuple[str, ...] = ()
    """What else a title or a tag may call it."""
    events: tuple[str, ...] = ()
    """Gaver's events that say something more of such a sound."""

    @property
    def path(self) -> str:
        """A sound's category is stored as this, or as its parent's name alone."""
        return f"{self.parent}{SEPARATOR}{self.name}"

    def cells(self) -> list[str]:
        """Its row of the table, as `COLUMNS` names them."""
        return [self.parent, self.name, *map("; ".join, (self.phrases, self.words, self.events))]


def split(path: str) -> tuple[str | None, str | None]:
    """The parent and the name, of which a doubtful sound has only the first or neither."""
    parent, _, name = path.partition(SEPARATOR)
    return parent or None, name or None


@dataclass(frozen=True, eq=False)
class Tree:
    categories: tuple[Category, ...]
    """Those of one parent follow each other."""

    @cached_property
    def parents(self) -> list[str]:
        return list(dict.fromkeys(category.parent for category in self.categories))

    @cached_property
    def by_path(self) -> dict[str, Category]:
        return {category.path: category for category in self.categories}

    def under(self, parent: str) -> list[Category]:
        return [category for category in self.categories if category.parent == parent]

    def find(self, text: str) -> list[str]:
        """The parent or the path that a person means, or each category that has this name."""
        return self._spellings.get(_key(text), [])

    def shortest(self, path: str) -> str:
        """The plain name, unless that could mean something else."""
        name = split(path)[1]
        return name if name and self.find(name) == [path] else path

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for category in self.categories:
            found.setdefault(_key(category.name), []).append(category.path)
        return found | {_key(path): [path] for path in (*self.by_path, *self.parents)}


@cache
def shipped_tree() -> Tree:
    return read_tree(SHIPPED_TABLE.read_bytes())


def read_tree(data: bytes) -> Tree:
    """Raises `BadTree`, with every row that is wrong."""
    try:
        rows = read_table(data, required=COLUMNS[:2], lenient=True)
    except DatasetError as error:
        raise BadTree([str(error)]) from error
    if not 0 < len(rows) <= MAX_CATEGORIES:
        raise BadTree([f"A tree needs from 1 to {MAX_CATEGORIES} rows, and this has {len(rows)}."])
    parents: dict[str, str] = {}
    found: dict[str, tuple[int, Category]] = {}
    problems, parent = [], ""
    for row in rows:
        # In a spreadsheet, people write a parent only beside the first of its categories.
        parent = _tidy(row["parent"]) or parent
        category = _category(row, parents.setdefault(_key(parent), parent))
        line, _ = found.setdefault(_key(category.path), (row.line, category))
        repeats = [f"Line {line} has the same parent and name."] * (line != row.line)
        problems += [f"Line {row.line}: {each}" for each in (*_problems(row, category), *repeats)]
    categories = [category for _, category in found.values()]
    if sum(len(category.phrases) for category in categories) > MAX_PHRASES:
        problems.append(f"A tree can have at most {MAX_PHRASES} phrases.")
    if problems:
        raise BadTree(problems)
    order = list(parents.values())
    return Tree(tuple(sorted(categories, key=lambda category: order.index(category.parent))))


def _category(row: Row, parent: str) -> Category:
    name = _tidy(row["name"])
    phrases, events = _listed(row["phrase"]) or (name,), _listed(row["events"].lower())
    if "events" not in row.cells:
        stems = words.name_stems(" ".join([parent, name, *phrases]))
        events = () if set(stems) & set(map(words.stem, _MUSICAL)) else GAVER_EVENTS
    return Category(parent, name, phrases, _listed(row["words"]), tuple(events))


def _problems(row: Row, category: Category) -> Iterator[str]:
    yield from filter(None, [row.problem])
    for column, name in (("parent", category.parent), ("name", category.name)):
        if not any(map(str.isalnum, name)):
            yield f"It has no {column}."
        elif len(name) > MAX_NAME or set(name) & set("›>"):
            yield f"A {column} has at most {MAX_NAME} characters, and no › or >."
    texts = (category.parent, category.name, *category.phrases, *category.words)
    if any(unicodedata.category(sign) == "Cc" for text in texts for sign in text):
        yield "It has a control character."
    if max(map(len, texts)) > MAX_PHRASE:
        yield f"A phrase has at most {MAX_PHRASE} characters. Put semicolons between several."
    for event in set(category.events) - set(GAVER_EVENTS):
        yield f"“{event}” is not an event. Choose from: {', '.join(GAVER_EVENTS)}."


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_tidy, cell.split(";"))))


def _tidy(cell: str) -> str:
    return " ".join(from_text(cell).split())


def _key(text: str) -> str:
    """Case, accents and spaces make no difference, and `>` may be typed for the separator."""
    return "".join(words.fold(text.replace("›", ">")).split())
