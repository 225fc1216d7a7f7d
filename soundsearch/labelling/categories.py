"""The category of each sound and moment: a moderator's if there is one, and else the model's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from classifier.categories import assigning
from classifier.categories.assigning import Categoriser, Examples
from classifier.categories.naming import Text
from classifier.categories.phrases import PhraseVectors, shipped_phrases
from classifier.categories.tree import SHIPPED_TABLE, Tree, split
from classifier.models.archive import fingerprint
from soundsearch.labelling.moments import covers
from soundsearch.models import CategoryTree, Correction, Entry, Moment, atomic, changes, database
from soundsearch.models.analysis import embeddings
from soundsearch.models.categories import current_tree, stored_tree, tree_of
from soundsearch.models.encoder import identity
from soundsearch.models.lookups import id_list
from soundsearch.sources.audio_files import short_hash
from soundsearch.work import publishing

MOST_EXAMPLES = 2000
"""The latest corrections of this many sounds teach the model."""
_VECTOR = ("vector__embedding_space", "vector__embedding")


class Item(NamedTuple):
    """A sound, or a moment under the negative of its id."""

    id: int
    entry: int
    category: str
    embedding: bytes | None
    text: Text
    start: float | None = None
    end: float | None = None


class Names(NamedTuple):
    """Finds in a tree the categories that corrections name, perhaps from an earlier tree."""

    tree: Tree
    moved: Mapping[str, str]

    def find(self, path: str) -> str | None:
        found = self.tree.find(path) or self.tree.find(self.moved.get(path, ""))
        return "" if not path else found[0] if len(found) == 1 else None

    def cell_of(self, correction: Correction) -> str:
        """Its category as it is called today, if it is in the tree."""
        return self.find(correction.label) or correction.label

    def given_by(self, correction: Correction) -> str | None:
        """None if the tree lacks the category that it gives, or the one that it refuses."""
        path = self.find(correction.label or correction.previous)
        return path if correction.label or path is None else ""


def update(entry_ids: Sequence[int]) -> None:
    """Call inside the transaction that changed a vector, a text or a correction."""
    if entry_ids:
        write(differences(entry_ids))


def differences(entry_ids: Sequence[int]) -> list[Item]:
    """The items whose stored category is wrong, each with the right one."""
    items, (names, categoriser) = items_of(entry_ids), _in_use()
    corrected = defaultdict(list)
    for each in corrections_in_force().filter(entry__in=id_list(entry_ids)).order_by("-pk"):
        corrected[each.entry_id].append(each)
    paths = {}
    for item in (item for item in items if item.entry in corrected):
        own = (c for c in corrected[item.entry] if _is_about(c, item))
        # Of several that cover a moment, the shortest says most about it.
        correction = min(own, key=lambda c: (c.end or 0) - (c.start or 0), default=None)
        if correction and (path := names.given_by(correction)) is not None:
            paths[item.id] = path
    rest = [item for item in items if item.id not in paths and item.embedding]
    # Until a worker has embedded a new tree's phrases, a sound keeps the category that it has.
    paths |= guessed(rest, categoriser, names) if categoriser else {i.id: i.category for i in rest}
    wrong = (item for item in items if item.category != paths.get(item.id, ""))
    return [item._replace(category=paths.get(item.id, "")) for item in wrong]


def write(items: Sequence[Item]) -> None:
    ids = defaultdict(list)
    for item in items:
        ids[Entry if item.id > 0 else Moment, item.category].append(abs(item.id))
    for (model, path), own in ids.items():
        model.objects.filter(pk__in=id_list(own)).update(category=path)
    if items:
        changes.record(sorted({item.entry for item in items}))


def items_of(entry_ids: Sequence[int], *, with_moments: bool = True) -> list[Item]:
    """A moment has no text, since that of its recording says little about it."""
    space, ids = identity().space or None, id_list(entry_ids)
    entries = Entry.objects.using(database()).filter(pk__in=ids)
    moments = Moment.objects.using(database()).filter(entry__in=ids)
    sounds = entries.values_list("pk", "category", "title_terms", "tag_terms", *_VECTOR)
    found = [
        Item(pk, pk, path or "", data if own == space else None, Text(title.split(), tags.split()))
        for pk, path, title, tags, own, data in sounds
    ]
    parts = moments.values_list("pk", "entry", "category", "start", "end", *_VECTOR)
    return found + [
        Item(-pk, entry, path or "", data if own == space else None, Text(), start, end)
        for pk, entry, path, start, end, own, data in (parts if with_moments else ())
    ]


def guessed(items: Sequence[Item], categoriser: Categoriser, names: Names) -> dict[int, str]:
    """The model's category for each of the items that has an embedding."""
    if not (embedded := [item for item in items if item.embedding]):
        return {}
    vectors = embeddings(item.embedding or b"" for item in embedded).vectors
    examples = _examples(names)
    paths = categoriser.paths(vectors, [item.text for item in embedded], examples)
    return {item.id: path for item, path in zip(embedded, paths, strict=True)}


def corrections_in_force() -> Any:
    return Correction.objects.using(database()).filter(is_category=True, active=True)


def names_in_use() -> Names:
    return Names(current_tree(), stored_tree().values_list("moved", flat=True).first() or {})


def path_meant(text: str, tree: Tree | None = None) -> str:
    """From what a person typed. Raises `ValueError`."""
    if len(found := (tree or current_tree()).find(text)) == 1:
        return found[0]
    if found:
        raise ValueError(_("Say which is meant: %s.") % ", ".join(found))
    raise ValueError(_("There is no category “%s”.") % text)


def ask_for_pass() -> None:
    """Have a worker go over the library, so that like sounds follow a correction."""
    with atomic():
        CategoryTree.objects.get_or_create(pk=1)
        stored_tree().exclude(applied_up_to=None).update(needs_another_pass=True)
        is_new = stored_tree().filter(applied_up_to=None).update(applied_up_to=0)
    if is_new:
        continue_in_worker()


def is_due() -> bool:
    """Whether some sounds may not have the category that they would get today."""
    state = stored_tree().values_list("version", "prepared_for", "applied_up_to").first()
    version, prepared_for, last = state or ("", "", None)
    return last is not None or bool(identity().space and prepared_for != rules_key(version))


def continue_in_worker() -> None:
    publishing.send("soundsearch.apply_categories", [()])


def rules_key(version: str) -> str:
    """It changes with the site's tree, the encoder, the shipped tree and the way of scoring."""
    return short_hash(version, identity().space, _shipped_version(), assigning.RULES_VERSION)


def _in_use() -> tuple[Names, Categoriser | None]:
    state = stored_tree().values_list("version", "prepared_for", "moved").first()
    version, prepared_for, moved = state or ("", "", {})
    names, space = Names(tree_of(version), moved), identity().space
    if space and not version and space == shipped_phrases().space:
        return names, _categoriser(names.tree, None)
    with suppress(CategoryTree.DoesNotExist):  # It has just been replaced.
        if space and prepared_for == rules_key(version):
            return names, _categoriser(names.tree, prepared_for)
    return names, None


@lru_cache(maxsize=2)
def _categoriser(tree: Tree, prepared_for: str | None) -> Categoriser:
    if prepared_for is None:
        return Categoriser(tree, shipped_phrases())
    data = stored_tree().values_list("phrases", flat=True).get(prepared_for=prepared_for)
    return Categoriser(tree, PhraseVectors.from_bytes(bytes(data)))


@cache
def _shipped_version() -> str:
    return fingerprint(SHIPPED_TABLE.read_bytes())


def _is_about(correction: Correction, item: Item) -> bool:
    if correction.start is None or item.start is None:
        return correction.start is item.start
    return covers(correction, item)


def _examples(names: Names) -> Examples:
    whole = corrections_in_force().filter(
        start=None, entry__vector__embedding_space=identity().space
    )
    columns = ("label", "previous", "supersedes", "entry", "entry__vector__embedding")
    rows = list(whole.order_by("-pk").values_list(*columns)[:MOST_EXAMPLES])
    # What the model had said is in the first of a sound's corrections that replaced each other.
    earlier = Correction.objects.using(database()).filter(
        entry__in=id_list([row[3] for row in rows if row[2]]), is_category=True, start=None
    )
    firsts = earlier.filter(supersedes=[]).exclude(action=Correction.Action.UNDO).order_by("pk")
    mistakes = dict(firsts.values_list("entry", "previous")) if any(r[2] for r in rows) else {}
    right = [names.find(row[0]) or "" for row in rows]
    wrong = [names.find(mistakes.get(row[3], row[1])) or "" for row in rows]
    # Going from a parent to one of its categories says nothing against the parent.
    wrong = [
        "" if old in (new, split(new)[0]) else old for old, new in zip(wrong, right, strict=True)
    ]
    return Examples(embeddings(data for *_names, data in rows).vectors, right, wrong)
