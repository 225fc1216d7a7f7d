"""Categories on the pages: the tree to browse or narrow by, and the labels of one sound."""

from dataclasses import dataclass

from classifier.categories.tree import Tree, split
from classifier.search import words
from classifier.taxonomy import OTHER
from soundsearch.engines.index import Count
from soundsearch.retrieval import Page
from soundsearch.retrieval.criteria import has_categories
from soundsearch.views.links import Links

_PARENTS_SHOWN, _CATEGORIES_SHOWN = 6, 4


@dataclass(frozen=True)
class Branch:
    title: str
    url: str
    count: Count
    selected: bool
    children: tuple["Branch", ...] = ()


def branches(page: Page, links: Links, *, in_full: bool) -> list[Branch]:
    """The parents with their categories, commonest first. Beside results, only a few of each."""
    counts = page.facets.get("category", {}) if has_categories() else {}
    chosen = {name.casefold() for name in links.current.get("category", [])}
    paths = {value: split(page.labels["category"][value]) for value in counts}

    def branch(value: str, children: tuple[Branch, ...] = ()) -> Branch:
        selected = bool({value.casefold(), page.labels["category"][value].casefold()} & chosen)
        url = links.to(category=None if selected else value)
        return Branch(paths[value][1] or value, url, counts[value], selected, children)

    found: list[Branch] = []
    for parent in (value for value, (_, name) in paths.items() if name is None):
        own = [branch(value) for value, (above, name) in paths.items() if name and above == parent]
        is_open = in_full or branch(parent).selected or any(each.selected for each in own)
        if is_open or len(found) < _PARENTS_SHOWN:
            found.append(branch(parent, tuple(own if is_open else own[:_CATEGORIES_SHOWN])))
    return found


def says_more(label: str | None, path: str, tree: Tree) -> bool:
    """Whether an event or a kind is worth showing: `impact` is for a door, but not for a drum."""
    if not path:
        return label not in (None, "", OTHER)
    if words.stem(label or "") in words.name_stems(split(path)[1] or ""):
        return False
    return any(label in c.events for c in tree.categories if path in (c.path, c.parent))
