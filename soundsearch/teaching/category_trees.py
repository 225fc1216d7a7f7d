"""Preview a tree of categories, and give it to the whole library while search goes on."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classifier.categories.assigning import Categoriser
from classifier.categories.naming import moves
from classifier.categories.phrases import PhraseVectors, embed_tree
from classifier.categories.tree import Tree, read_tree, shipped_tree, split
from classifier.errors import EncoderError
from classifier.models.archive import fingerprint
from soundsearch.labelling import categories, effective_label
from soundsearch.models import CategoryTree, Entry, after_commit, atomic, database, let_others_write
from soundsearch.models.categories import stored_tree, tree_of
from soundsearch.models.encoder import identity, local_encoder
from soundsearch.models.lookups import id_array, id_list
from soundsearch.teaching.scorers import CannotTeach
from soundsearch.work.slices import run_slice

BATCH, _PREVIEWED = 5000, 5000


@dataclass(frozen=True)
class Preview:
    members: dict[str, list[int]]
    """The entries of a random sample, under each path, each parent, and "" for none."""
    scale: float
    """How many sounds each of them stands for."""
    orphaned: int
    """Corrections to categories that the tree lacks. They wait until such a name comes back."""

    def size(self, path: str) -> int:
        """In the sample. A parent's takes in its categories."""
        return sum(len(ids) for own, ids in self.members.items() if path in (own, split(own)[0]))


def preview(tree: Tree, entries: QuerySet[Entry]) -> Preview:
    every = id_array(entries).tolist()
    sample = random.Random(0).sample(every, min(len(every), _PREVIEWED))
    items, members = categories.items_of(sample, with_moments=False), defaultdict(list)
    names, orphaned = _names_with(tree), 0
    paths = dict.fromkeys(sample, "")
    if identity().space:
        paths = categories.guessed(items, Categoriser(tree, _embedded(tree)), names)
    for correction in categories.corrections_in_force():
        path = names.given_by(correction)
        orphaned += path is None
        if path is not None and correction.start is None and correction.entry_id in paths:
            paths[correction.entry_id] = path
    for pk in (pk for pk in sample if pk in paths):
        members[paths[pk]].append(pk)
    return Preview(members, len(every) / max(len(sample), 1), orphaned)


def tree_in(table: bytes) -> Tree:
    """No table means the shipped tree. Raises `BadTree`."""
    tree = read_tree(table) if table else shipped_tree()
    return shipped_tree() if tree.categories == shipped_tree().categories else tree


def replace(table: bytes) -> None:
    """The first batch is done at once, and workers do any others."""
    tree = tree_in(table)
    table = b"" if tree is shipped_tree() else table
    with atomic():
        CategoryTree.objects.get_or_create(pk=1)
        moved, version = _names_with(tree).moved, fingerprint(table) if table else ""
        stored_tree().update(table=table, version=version, moved=moved)
    with suppress(CannotTeach):
        _prepare()
        _apply_batch()
    if categories.is_due():
        after_commit(categories.continue_in_worker)


def apply_in_slices() -> None:
    run_slice(batches(), lambda _last: categories.continue_in_worker())


def batches() -> Iterator[None]:
    with suppress(CannotTeach):
        _prepare()
    while _apply_batch():
        let_others_write()
        yield


def _names_with(tree: Tree) -> categories.Names:
    """As they would be if this tree replaced the present one."""
    present, earlier = categories.names_in_use()
    new = moves(present, tree)
    return categories.Names(tree, {old: new.get(path, path) for old, path in earlier.items()} | new)


def _embedded(tree: Tree) -> PhraseVectors:
    """Phrases that the present tree has too are not embedded again."""
    data = stored_tree().values_list("phrases", flat=True).first()
    with suppress(EncoderError):
        if encoder := local_encoder():
            known = PhraseVectors.from_bytes(bytes(data)) if data else None
            return embed_tree(tree, encoder, known)
    raise CannotTeach(
        _("Categories need the encoder on this machine. Run `python -m classifier fetch` on it.")
    )


def _prepare() -> None:
    """Begin a pass if the tree, the encoder or this package has changed."""
    with atomic():
        row = CategoryTree.objects.defer("table", "phrases").get_or_create(pk=1)[0]
    if row.prepared_for != (key := categories.rules_key(row.version)):
        phrases = _embedded(tree_of(row.version)).to_bytes() if identity().space else b""
        same = stored_tree().filter(version=row.version)
        same.update(phrases=phrases, prepared_for=key, applied_up_to=0, needs_another_pass=False)


def _apply_batch() -> bool:
    """Tells whether there is more to do."""
    state = stored_tree().values("version", "prepared_for", "applied_up_to").first()
    if state is None or state["applied_up_to"] is None:
        return False
    later = Entry.objects.using(database()).filter(pk__gt=state["applied_up_to"]).order_by("pk")
    before = _inputs(later[:BATCH])
    wrong = categories.differences(list(before))
    with atomic():
        # The tree is locked before the entries, as in `replace`.
        same = stored_tree().filter(**state)
        if not same.select_for_update().values_list("pk").first():
            return False  # Another worker has done this batch, or the tree has changed.
        effective_label.lock(entry_ids := sorted({item.entry for item in wrong}))
        # An edit or a correction may have come since the batch was scored.
        now = _inputs(Entry.objects.using(database()).filter(pk__in=id_list(entry_ids)))
        corrected = categories.corrections_in_force().filter(entry__in=id_list(entry_ids))
        again = {pk for pk in now if now[pk] != before[pk]} | {c.entry_id for c in corrected}
        categories.write([item for item in wrong if item.entry not in again])
        categories.update(sorted(again))
        if len(before) == BATCH:
            return bool(same.update(applied_up_to=max(before)))
        if same.filter(needs_another_pass=True).update(applied_up_to=0, needs_another_pass=False):
            return True
        same.update(applied_up_to=None)
    return False


def _inputs(entries: QuerySet[Entry]) -> dict[int, tuple[object, ...]]:
    rows = entries.values_list("pk", "text_version", "audio_digest", "category")
    return {row[0]: row[1:] for row in rows}
